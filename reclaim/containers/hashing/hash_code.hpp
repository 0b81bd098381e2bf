// A user's hash after mixing, and which of its bits serve what.
#pragma once

#include <reclaim/arch/folded_multiply.hpp>

#include <atomic>
#include <cstdint>

namespace reclaim::detail::hashing {

// Keys are laid out along one line of positions, which a table cuts into equal buckets. A table has
// `fewest_buckets << level` of them, so each bucket splits cleanly among those of a larger table.
inline constexpr std::uint64_t fewest_buckets = 5;
inline constexpr unsigned position_bits = 48;
inline constexpr std::uint64_t end_position = fewest_buckets << position_bits;

struct hash_code {
  std::uint64_t bits;

  std::uint8_t tag() const noexcept { return static_cast<std::uint8_t>(bits); }
  std::uint8_t lot() const noexcept { return static_cast<std::uint8_t>(bits >> 8); }
  // The bucket, of so many, in which its position lies.
  std::uint64_t index_among(std::uint64_t buckets) const noexcept {
    return arch::multiply(bits, buckets).high;
  }
};

// Spreads hashes that are sequential or strided, as std::hash leaves integers. One multiplication
// is not enough: for any multiplier, some strides land on a few buckets.
//
// Each map has a seed of its own. With a common one, copying a map in iteration order would pour
// all the first keys into the first bucket of the copy, while that is still small.
class mixer {
 public:
  hash_code operator()(std::uint64_t hash) const noexcept {
    return {arch::folded_multiply(hash ^ seed_, multiplier) * multiplier};
  }
  // For a hash that is well spread already.
  hash_code only_seed(std::uint64_t hash) const noexcept { return {(hash ^ seed_) * multiplier}; }

 private:
  static constexpr std::uint64_t multiplier = 0x9e3779b97f4a7c15;  // 2^64 over the golden ratio.

  static std::uint64_t next_seed() noexcept {
    static std::atomic<std::uint64_t> maps{1};
    return arch::folded_multiply(maps.fetch_add(1, std::memory_order_relaxed), multiplier);
  }

  std::uint64_t seed_ = next_seed();
};

}  // namespace reclaim::detail::hashing
