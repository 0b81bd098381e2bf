// Where a string key's characters lie and how many they are, in one word beside its node's address.
// A search then reads the characters without waiting for the node, which is one cache miss fewer.
#pragma once

#include <reclaim/arch/compiler.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace reclaim::detail::hashing {

// It is good for as long as the node is held. Text whose size or address does not fit gets one that
// has no size at all, so a shortcut can prove a match but never a mismatch.
struct text_shortcut {
  static constexpr unsigned size_bits = 16;

  RECLAIM_INLINE static text_shortcut to(std::string_view text) noexcept {
    const std::uint64_t address = reinterpret_cast<std::uintptr_t>(text.data());
    const bool fits = (address >> (64 - size_bits) | code_for(text.size()) >> size_bits) == 0;
    return {fits ? address << size_bits | code_for(text.size()) : 0};
  }

  RECLAIM_INLINE static std::uint64_t code_for(std::size_t size) noexcept { return size + 1; }
  RECLAIM_INLINE std::uint64_t size_code() const noexcept { return bits % (1U << size_bits); }
  RECLAIM_INLINE const char* data() const noexcept {
    return reinterpret_cast<const char*>(static_cast<std::uintptr_t>(bits >> size_bits));
  }

  // The orderings are explained in layout.hpp.
  struct atomic {
    RECLAIM_INLINE text_shortcut load() const noexcept {
      return {bits.load(std::memory_order_acquire)};
    }
    RECLAIM_INLINE void store(text_shortcut fresh) noexcept {
      bits.store(fresh.bits, std::memory_order_release);
    }
    std::atomic<std::uint64_t> bits;
  };

  std::uint64_t bits;
};

// In its place, for a key that is not text.
struct no_shortcut {
  static no_shortcut to(const auto&) noexcept { return {}; }

  struct atomic {
    static no_shortcut load() noexcept { return {}; }
    static void store(no_shortcut) noexcept {}
  };
};

}  // namespace reclaim::detail::hashing
