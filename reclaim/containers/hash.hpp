// The default hash function of hash_map.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/arch/folded_multiply.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>

namespace reclaim {
namespace detail {

template <class Word>
RECLAIM_INLINE std::uint64_t read_unaligned(const void* bytes) noexcept {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// One multiplication for each 16 bytes. The last piece overlaps the one before it, so no length
// needs a loop over single bytes. Not proof against keys that were chosen to collide.
RECLAIM_INLINE std::uint64_t hash_bytes(const void* data, std::size_t size) noexcept {
  // Digits of pi.
  constexpr std::uint64_t left_salt = 0x243f6a8885a308d3, right_salt = 0x13198a2e03707344;
  constexpr std::uint64_t size_salt = 0xa4093822299f31d1;
  const auto word = [](const void* at) { return read_unaligned<std::uint64_t>(at); };
  const auto half_word = [](const void* at) { return read_unaligned<std::uint32_t>(at); };

  const auto* at = static_cast<const unsigned char*>(data);
  const unsigned char* const end = at + size;
  std::uint64_t state = size * size_salt, left = 0, right = 0;
  // Adding the state again keeps the earlier pieces in it even if a factor happens to be zero.
  const auto absorb = [&](std::uint64_t first, std::uint64_t second) {
    state += arch::folded_multiply(first ^ left_salt, second ^ right_salt ^ state);
  };
  if (size > 16) {
    absorb(word(at), word(at + 8));
    for (at += 16; end - at > 16; at += 16) absorb(word(at), word(at + 8));
    left = word(end - 16), right = word(end - 8);
  } else if (size >= 8) {
    left = word(at), right = word(end - 8);
  } else if (size >= 4) {
    left = half_word(at), right = half_word(end - 4);
  } else if (size > 0) {
    left = at[0], right = std::uint64_t{at[size / 2]} << 8 | end[-1];
  }
  absorb(left, right);
  return state;
}

struct text_hash {
  using is_transparent = void;

  RECLAIM_INLINE std::size_t operator()(std::string_view text) const noexcept {
    return static_cast<std::size_t>(hash_bytes(text.data(), text.size()));
  }
};

}  // namespace detail

// std::hash, except that strings get a faster function which also takes views and literals.
template <class T>
struct hash : std::hash<T> {};

template <class Allocator>
struct hash<std::basic_string<char, std::char_traits<char>, Allocator>> : detail::text_hash {};

template <>
struct hash<std::string_view> : detail::text_hash {};

}  // namespace reclaim
