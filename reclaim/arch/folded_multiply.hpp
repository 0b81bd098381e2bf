// The 128-bit product of two words, on which the hash functions are built.
#pragma once

#include <cstdint>

namespace reclaim::detail::arch {

struct wide_product {
  std::uint64_t low, high;
  bool operator==(const wide_product&) const = default;
};

constexpr wide_product multiply_portably(std::uint64_t a, std::uint64_t b) noexcept {
  constexpr std::uint64_t half = 0xffffffff;
  const std::uint64_t lower = (a >> 32) * (b & half) + ((a & half) * (b & half) >> 32);
  const std::uint64_t upper = (a & half) * (b >> 32) + (lower & half);
  return {a * b, (a >> 32) * (b >> 32) + (lower >> 32) + (upper >> 32)};
}

constexpr wide_product multiply(std::uint64_t a, std::uint64_t b) noexcept {
#ifdef __SIZEOF_INT128__
  const __uint128_t product = static_cast<__uint128_t>(a) * b;
  return {static_cast<std::uint64_t>(product), static_cast<std::uint64_t>(product >> 64)};
#else
  return multiply_portably(a, b);
#endif
}

// The mixing step: the two halves, added without carry.
constexpr std::uint64_t folded_multiply(std::uint64_t a, std::uint64_t b) noexcept {
  const auto [low, high] = multiply(a, b);
  return low ^ high;
}

}  // namespace reclaim::detail::arch
