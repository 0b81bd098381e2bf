// The few thread-local words that fast paths read. Each is zero on a new thread.
#pragma once

#include <reclaim/arch/compiler.hpp>

#if defined(__x86_64__) && defined(__ELF__)
#include <reclaim/arch/x86_64/elf_thread_words.hpp>
#elif defined(__aarch64__) && defined(__ELF__)
#include <reclaim/arch/aarch64/elf_thread_words.hpp>
#elif defined(_WIN32) && (defined(__x86_64__) || defined(_M_X64))
#include <reclaim/arch/x86_64/windows_thread_words.hpp>
#else
#error "reclaim does not support this platform"
#endif

#include <atomic>
#include <cstdint>

namespace reclaim::detail::os {

enum class thread_word : std::size_t {
  participant,  // The participant that the thread is bound to,
  bound_low,    // and the part of its stack in which scopes and locals are known to be.
  bound_size,
  attention,  // Not zero when `safepoint()` has work.
  retirer,
  pins,
  node_cache,
  thread,
  pin_rows,
  count
};

// Finding a thread's words may cost more than reading one, so neighbouring reads can share `words`.
// It is good until the next call, which may switch fibers.
using thread_words = arch::thread_words;

template <thread_word Word, class T = std::uintptr_t>
RECLAIM_INLINE T read(thread_words words = {}) noexcept {
  return reinterpret_cast<T>(words.read<static_cast<std::size_t>(Word)>());
}

// Not zero, and different on each live thread.
RECLAIM_INLINE std::uintptr_t this_thread_key() noexcept { return thread_words{}.address(); }

// The calling thread's word. Other threads may write to it while this one lives.
volatile std::atomic<std::uintptr_t>& slot_of(thread_word word) noexcept;

template <class T>
void write(thread_word word, T value) noexcept {
  slot_of(word).store(reinterpret_cast<std::uintptr_t>(value), std::memory_order_relaxed);
}

inline void clear(thread_word word) noexcept { write(word, std::uintptr_t{0}); }

}  // namespace reclaim::detail::os
