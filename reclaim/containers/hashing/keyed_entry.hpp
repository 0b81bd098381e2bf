// The handle of an entry whose key is in a node and whose value is replaced in place.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/map_entry.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <utility>

namespace reclaim::detail::hashing {

// A pinned key and a copy of the value. The pin is in the pair and not in the handle, so that a
// copy such as `auto [key, value] = *handle` cannot dangle.
template <class K, class V, class Policy>
class keyed_pair : public std::pair<const K&, V> {
  using pin = typename Policy::template pin<const K>;

 public:
  // `holder` is a local that holds the node in which `key` lies.
  template <class Local>
  RECLAIM_INLINE keyed_pair(const Local& holder, const K& key, const V& value)
      : std::pair<const K&, V>(key, value), key_(holder, std::addressof(key)) {}

  // An iterator's pair relies on the iterator's row, so only a copy of it takes a pin.
  RECLAIM_INLINE keyed_pair(held_by_row, const K& key, const V& value) noexcept
      : std::pair<const K&, V>(key, value) {}
  keyed_pair(const keyed_pair& other)
      : std::pair<const K&, V>(other),
        key_(other.key_ ? other.key_ : pin(held_by_row{}, std::addressof(other.first))) {}
  keyed_pair(keyed_pair&&) noexcept = default;

 private:
  pin key_;
};

template <class K, class V, class Policy>
class keyed_entry : public entry_access<keyed_entry<K, V, Policy>, keyed_pair<K, V, Policy>> {
  using pair = keyed_pair<K, V, Policy>;

 public:
  keyed_entry() = default;

  // `holder` is a local that holds the node in which `key` lies.
  template <class Local>
  RECLAIM_INLINE keyed_entry(const Local& holder, const K* key, const V& value)
      : pair_(std::in_place, holder, *key, value) {}
  explicit keyed_entry(const pair& copied) : pair_(copied) {}

  keyed_entry(const keyed_entry&) = default;
  keyed_entry(keyed_entry&&) noexcept = default;
  keyed_entry& operator=(keyed_entry other) noexcept {
    reset();
    if (other) pair_.emplace(*std::move(other.pair_));
    return *this;
  }

  const pair& operator*() const noexcept { return *pair_; }
  const pair* operator->() const noexcept { return &*pair_; }
  const pair* get() const noexcept { return pair_ ? &*pair_ : nullptr; }
  void reset() noexcept { pair_.reset(); }

 private:
  std::optional<pair> pair_;
};

}  // namespace reclaim::detail::hashing

template <class K, class V, class Policy>
struct std::tuple_size<reclaim::detail::hashing::keyed_pair<K, V, Policy>>
    : std::tuple_size<std::pair<const K&, V>> {};

template <std::size_t I, class K, class V, class Policy>
struct std::tuple_element<I, reclaim::detail::hashing::keyed_pair<K, V, Policy>>
    : std::tuple_element<I, std::pair<const K&, V>> {};
