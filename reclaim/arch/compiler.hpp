// Everything that differs between compilers.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
#define RECLAIM_INLINE __forceinline
#define RECLAIM_INLINE_LAMBDA
#define RECLAIM_NOINLINE __declspec(noinline)
#define RECLAIM_COLD
#define RECLAIM_LIKELY(condition) (condition)
#define RECLAIM_IN_SECTION(name) __pragma(section(name, read)) __declspec(allocate(name))
#else
#define RECLAIM_GNU 1
#define RECLAIM_INLINE [[gnu::always_inline]] inline
#define RECLAIM_INLINE_LAMBDA __attribute__((always_inline))
#define RECLAIM_NOINLINE [[gnu::noinline]]
#define RECLAIM_COLD [[gnu::cold]]
// For the parts of a compound condition, which g++ would otherwise lay out with a jump for each.
#define RECLAIM_LIKELY(condition) __builtin_expect(static_cast<bool>(condition), true)
#define RECLAIM_IN_SECTION(name) __attribute__((section(name), used))
#endif

#define RECLAIM_UNLIKELY(condition) (!RECLAIM_LIKELY(!(condition)))

// g++ lays out a coroutine's frame before it inlines. Others may move the variables of an inlined
// function there, off the stack; those of a function marked RECLAIM_ON_STACK never are.
#if defined(__GNUC__) && !defined(__clang__)
#define RECLAIM_INLINES_ON_STACK true
#define RECLAIM_ON_STACK RECLAIM_INLINE
#else
#define RECLAIM_INLINES_ON_STACK false
#define RECLAIM_ON_STACK RECLAIM_NOINLINE
#endif

// SafeStack keeps some variables on a second stack, whatever the function.
#ifdef __has_feature
#if __has_feature(safe_stack)
#define RECLAIM_SECOND_STACK true
#endif
#endif
#ifndef RECLAIM_SECOND_STACK
#define RECLAIM_SECOND_STACK false
#endif

// For one member of a small class. g++ 12 keeps a const object in memory, unless it has a mutable
// member.
#define RECLAIM_IN_REGISTER mutable

#if !defined(_WIN32)
#define RECLAIM_API __attribute__((visibility("default")))
#elif defined(RECLAIM_STATIC)
#define RECLAIM_API
#elif defined(RECLAIM_BUILDING)
#define RECLAIM_API __declspec(dllexport)
#else
#define RECLAIM_API __declspec(dllimport)
#endif

namespace reclaim::detail {

inline constexpr std::size_t cache_line = 64;

// No memory access moves across this point at compile time, which orders the thread against its
// own interrupts.
RECLAIM_INLINE void compiler_fence() noexcept {
#ifdef RECLAIM_GNU
  asm volatile("" ::: "memory");
#else
  std::atomic_signal_fence(std::memory_order_seq_cst);
#endif
}

// A compiler fence at which `word` exists, undisguised, in a register or on the stack.
RECLAIM_INLINE void keep_visible(std::uintptr_t& word) noexcept {
#ifdef RECLAIM_GNU
  asm volatile("" : "+r"(word) : : "memory");
#else
  volatile std::uintptr_t on_stack = word;
  compiler_fence();
  word = on_stack;
#endif
}

// Keeps a word in a register, or wherever its function's variables are, until it is replaced or
// destroyed. The compiler is not told that its copy equals any other value, so it has nothing to
// derive it from. It may drop the copy on a path that never reaches the destructor.
class kept_word {
 public:
  RECLAIM_INLINE kept_word() noexcept = default;
  kept_word(const kept_word&) = delete;
  kept_word& operator=(const kept_word&) = delete;
  RECLAIM_INLINE ~kept_word() { let_go(); }

  RECLAIM_INLINE void keep(std::uintptr_t word) noexcept {
    keep_visible(word);
    let_go();
    word_ = word;
  }

 private:
#ifdef RECLAIM_GNU
  RECLAIM_INLINE void let_go() const noexcept { asm volatile("" : : "g"(word_) : "memory"); }
  RECLAIM_IN_REGISTER std::uintptr_t word_ = 0;
#else
  RECLAIM_INLINE void let_go() noexcept {
    compiler_fence();
    word_ = 0;
  }
  volatile std::uintptr_t word_ = 0;
#endif
};

// An address in the caller's frame on the machine's stack, even where a sanitizer has moved the
// caller's variables elsewhere.
RECLAIM_INLINE std::uintptr_t frame_address() noexcept {
#ifdef RECLAIM_GNU
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
#else
  return reinterpret_cast<std::uintptr_t>(_AddressOfReturnAddress());
#endif
}

// Like `frame_address`, but it does not make the caller keep a frame pointer.
RECLAIM_INLINE std::uintptr_t stack_pointer() noexcept {
#ifdef RECLAIM_GNU
  std::uintptr_t address;
#ifdef __x86_64__
  asm volatile("movq %%rsp, %0" : "=r"(address));
#else
  asm volatile("mov %0, sp" : "=r"(address));
#endif
  return address;
#else
  return frame_address();
#endif
}

RECLAIM_INLINE void cpu_relax() noexcept {
#if !defined(RECLAIM_GNU)
  _mm_pause();
#elif defined(__x86_64__)
  __builtin_ia32_pause();
#else
  asm volatile("isb");
#endif
}

RECLAIM_INLINE void prefetch(const void* address) noexcept {
#ifdef RECLAIM_GNU
  __builtin_prefetch(address);
#else
  _mm_prefetch(static_cast<const char*>(address), _MM_HINT_T0);
#endif
}

}  // namespace reclaim::detail
