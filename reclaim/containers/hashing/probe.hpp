// The key that a search is for, with the way to compare it. Every probe has
//   only_our_code             whether comparing is known to run none of the user's
//   matches(key)              whether that is the one
//   surely_matches(contents)  the same for what a slot held; quicker, but it may wrongly say no
// and those that run only our code have also, with no branch on the outcome,
//   difference(contents, wanted)  zero if it surely matches; anything if `wanted` is zero
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/arch/select.hpp>
#include <reclaim/containers/element.hpp>
#include <reclaim/containers/hash.hpp>
#include <reclaim/containers/hashing/text_shortcut.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string_view>
#include <type_traits>

namespace reclaim::detail::hashing {

template <class Key, class Equal>
struct general_probe {
  static constexpr bool only_our_code = false;

  template <class K>
  RECLAIM_INLINE bool matches(const K& stored) const {
    return equal(stored, key);
  }
  RECLAIM_INLINE bool surely_matches(const auto& seen) const { return matches(seen.key()); }

  const Key& key;
  const Equal& equal;
};

template <class K>
struct scalar_probe {
  static constexpr bool only_our_code = true;

  RECLAIM_INLINE bool matches(K stored) const noexcept { return stored == key; }
  RECLAIM_INLINE bool surely_matches(const auto& seen) const noexcept {
    return matches(seen.key());
  }
  RECLAIM_INLINE std::uint64_t difference(const auto& seen, unsigned) const noexcept {
    const K stored = seen.key();
    if constexpr (std::is_integral_v<K> && sizeof(K) <= sizeof(std::uint64_t)) {
      return static_cast<std::uint64_t>(stored ^ key);
    } else {
      return !matches(stored);
    }
  }

  K key;
};

// Most keys are short, and a call of `memcmp` would cost more than comparing them.
struct text_probe {
  static constexpr bool only_our_code = true;

  RECLAIM_INLINE bool matches(std::string_view stored) const noexcept {
    return RECLAIM_LIKELY(stored.size() == key.size()) && difference_from(stored) == 0;
  }
  RECLAIM_INLINE bool surely_matches(const auto& seen) const noexcept {
    if constexpr (requires { seen.shortcut.data(); }) {
      return RECLAIM_LIKELY(seen.shortcut.size_code() == text_shortcut::code_for(key.size())) &&
             difference_from({seen.shortcut.data(), key.size()}) == 0;
    } else {
      return matches(seen.key());
    }
  }
  // What is not wanted is replaced by the key itself, which is as long and is in the cache.
  RECLAIM_INLINE std::uint64_t difference(const auto& seen, unsigned wanted) const noexcept {
    text_shortcut stored;
    if constexpr (requires { seen.shortcut.data(); }) {
      stored = seen.shortcut;
    } else {
      stored = text_shortcut::to(seen.key());
    }
    const std::uint64_t size_code = text_shortcut::code_for(key.size());
    if (arch::select(wanted, stored.size_code(), size_code) != size_code) [[unlikely]]
      return 1;
    const char* const own = key.data();
    return difference_from({arch::select(wanted, stored.data(), own), key.size()});
  }

  std::string_view key;

 private:
  // `other` is as long as the key. The last piece overlaps the one before it, as in `hash_bytes`.
  RECLAIM_INLINE std::uint64_t difference_from(std::string_view other) const noexcept {
    const std::size_t size = key.size();
    const auto at = [&]<class Word>(Word, std::size_t offset) -> std::uint64_t {
      return read_unaligned<Word>(other.data() + offset) ^
             read_unaligned<Word>(key.data() + offset);
    };
    constexpr std::uint64_t word{};
    constexpr std::uint32_t half_word{};
    constexpr std::uint8_t byte{};
    if (size > 16) {
      if (size > 32) return std::memcmp(other.data(), key.data(), size) != 0;
      return at(word, 0) | at(word, 8) | at(word, size - 16) | at(word, size - 8);
    }
    if (size >= 8) return at(word, 0) | at(word, size - 8);
    if (size >= 4) return at(half_word, 0) | at(half_word, size - 4);
    return size == 0 ? 0 : at(byte, 0) | at(byte, size / 2) | at(byte, size - 1);
  }
};

// For a search that goes on to run the user's code, though the comparison does not.
template <class Probe>
struct beside_user_code : Probe {
  static constexpr bool only_our_code = false;
  explicit beside_user_code(const Probe& probe) noexcept : Probe(probe) {}
};

template <class K>
concept built_in_equality =
    std::is_scalar_v<K> && !(std::is_enum_v<K> && requires(K key) { operator==(key, key); });

// A program may specialise `std::equal_to<K>` only where `K` involves a type of its own.
template <class Equal, class K>
concept just_the_operator =
    std::same_as<Equal, std::equal_to<>> ||
    (std::same_as<Equal, std::equal_to<K>> && (std::is_arithmetic_v<K> || standard_text<K>));

template <class Key>
concept c_string = std::same_as<std::decay_t<const Key>, const char*> || std::same_as<Key, char*>;

template <class K, class Key, class Equal>
RECLAIM_INLINE auto probe_for(const Key& key, const Equal& equal) noexcept {
  constexpr bool by_operator = just_the_operator<Equal, K>;
  if constexpr (by_operator && std::same_as<Key, K> && built_in_equality<K>) {
    return scalar_probe<K>{key};
  } else if constexpr (by_operator && standard_text<K> && (standard_text<Key> || c_string<Key>)) {
    return text_probe{key};
  } else {
    return general_probe<Key, Equal>{key, equal};
  }
}

}  // namespace reclaim::detail::hashing
