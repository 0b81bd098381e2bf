// Sixteen bytes that one thread sets while others compare them all with one, at once.
#pragma once

#include <reclaim/arch/compiler.hpp>

#include <atomic>
#include <cstdint>

#if defined(__x86_64__) || defined(_M_X64)
#include <emmintrin.h>
#endif

namespace reclaim::detail::arch {

// `set` releases and `match` acquires, each pairing with the other. Bit i of a match is for byte i.
class portable_byte_lanes {
 public:
  RECLAIM_INLINE void set(unsigned index, std::uint8_t value) noexcept {
    std::atomic<std::uint64_t>& word = words_[index / 8];
    const unsigned shift = index % 8 * 8;
    const std::uint64_t others =
        word.load(std::memory_order_relaxed) & ~(std::uint64_t{0xff} << shift);
    word.store(others | std::uint64_t{value} << shift, std::memory_order_release);
  }

  RECLAIM_INLINE unsigned match(std::uint8_t wanted) const noexcept {
    return match_eight(0, wanted) | match_eight(1, wanted) << 8;
  }

 private:
  RECLAIM_INLINE unsigned match_eight(unsigned word, std::uint8_t wanted) const noexcept {
    constexpr std::uint64_t every_byte = 0x0101010101010101, low_bits = every_byte * 0x7f;
    const std::uint64_t difference =
        words_[word].load(std::memory_order_acquire) ^ (every_byte * wanted);
    const std::uint64_t top_bit_if_zero =
        ~(((difference & low_bits) + low_bits) | difference | low_bits);
    // The product gathers the eight top bits in its highest byte.
    return static_cast<unsigned>(top_bit_if_zero * 0x0002040810204081 >> 56);
  }

  std::atomic<std::uint64_t> words_[2]{};
};

#if defined(__x86_64__) || defined(_M_X64)
class alignas(16) byte_lanes {
 public:
  RECLAIM_INLINE void set(unsigned index, std::uint8_t value) noexcept {
    bytes_[index].store(value, std::memory_order_release);
  }

  RECLAIM_INLINE unsigned match(std::uint8_t wanted) const noexcept {
    const __m128i pattern = _mm_set1_epi32(static_cast<int>(wanted * 0x01010101U));
    return static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(load(), pattern)));
  }

 private:
  // C++ has no atomic load of a vector. On x86 every load acquires, and no byte can tear.
  RECLAIM_INLINE __m128i load() const noexcept {
    __m128i all;
#ifdef RECLAIM_GNU
#ifdef __AVX__
#define RECLAIM_VECTOR_LOAD "vmovdqa %1, %0"
#else
#define RECLAIM_VECTOR_LOAD "movdqa %1, %0"
#endif
    asm volatile(RECLAIM_VECTOR_LOAD : "=x"(all) : "m"(bytes_) : "memory");
#undef RECLAIM_VECTOR_LOAD
#else
    compiler_fence();
    all = _mm_load_si128(reinterpret_cast<const __m128i*>(bytes_));
    compiler_fence();
#endif
    return all;
  }

  std::atomic<std::uint8_t> bytes_[16]{};
};
#else
using byte_lanes = portable_byte_lanes;
#endif

}  // namespace reclaim::detail::arch
