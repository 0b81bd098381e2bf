// How the keys and values of an ordered_map are represented in its nodes.
//
// A search runs on *heads*, one word for each key. There are three kinds of key:
//
//   word    The head is the key itself.
//   text    A string in its natural order. The head is a digest (text_head.hpp), and the string is
//           read only when heads tie.
//   opaque  There is no head; every comparison reads the key.
//
// A word key with a value that also fits a word lies in its leaf. Any other entry is a node of its
// own, which never changes.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/btree/text_head.hpp>
#include <reclaim/containers/map_entry.hpp>

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace reclaim::detail::btree {

template <class T>
concept word_sized = fits_in_words<T, sizeof(std::uintptr_t)>;

template <class T>
using word_for =
    std::conditional_t<sizeof(T) <= sizeof(std::uint32_t), std::uint32_t, std::uintptr_t>;

template <word_sized T>
RECLAIM_INLINE word_for<T> to_word(const T& value) {
  word_for<T> word = 0;
  std::memcpy(&word, std::addressof(value), sizeof(T));
  return word;
}

template <word_sized T>
RECLAIM_INLINE T from_word(word_for<T> word) {
  std::array<unsigned char, sizeof(T)> bytes;
  std::memcpy(bytes.data(), &word, sizeof(T));
  return std::bit_cast<T>(bytes);
}

template <class T>
inline constexpr bool is_text = std::same_as<T, std::string_view>;
template <class Allocator>
inline constexpr bool is_text<std::basic_string<char, std::char_traits<char>, Allocator>> = true;

struct nothing {};

template <class K, class V, class Policy, class Compare>
struct layout {
  using key = K;
  using value = V;
  using entry = std::pair<const K, V>;
  using policy = Policy;
  using compare = Compare;
  template <class T>
  using local = typename Policy::template local<T>;

  static constexpr bool word_keys = word_sized<K>;
  static constexpr bool ascending =
      std::same_as<Compare, std::less<K>> || std::same_as<Compare, std::less<>>;
  static constexpr bool text_keys = is_text<K> && ascending;
  static constexpr bool built_in_order =
      std::is_arithmetic_v<K> && (ascending || std::same_as<Compare, std::greater<K>> ||
                                  std::same_as<Compare, std::greater<>>);
  static constexpr bool inline_entries = word_keys && word_sized<V>;

  using head = std::conditional_t<word_keys, word_for<K>,
                                  std::conditional_t<text_keys, text::head, std::uint8_t>>;
  // What a leaf keeps beside each head.
  using payload = std::conditional_t<inline_entries, word_for<V>, entry*>;
  // A key in an inner node. It outlasts the entry that it was copied from, so it owns its text.
  using separator = std::conditional_t<text_keys, std::string, K>;
  using handle = std::conditional_t<inline_entries, copied_entry<K, V>, pinned_entry<K, V, Policy>>;

  // The form in which a search carries its key: in registers where possible.
  template <class Key>
  RECLAIM_INLINE static decltype(auto) probe(const Key& key) {
    if constexpr (text_keys && std::convertible_to<const Key&, std::string_view>) {
      return std::string_view(key);
    } else if constexpr (word_keys && std::same_as<Key, K>) {
      return K(key);
    } else {
      return key;
    }
  }

  // The head that `key` has in a node with that prefix.
  RECLAIM_INLINE static head head_of(const K& key, [[maybe_unused]] std::string_view prefix) {
    if constexpr (word_keys) {
      return to_word(key);
    } else if constexpr (text_keys) {
      return text::head_of(key, prefix);
    } else {
      return 0;
    }
  }
};

}  // namespace reclaim::detail::btree
