// What a map may hold, and the handles through which it gives an entry to its caller.
#pragma once

#include <reclaim/containers/element.hpp>
#include <reclaim/policy/pin.hpp>

#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace reclaim {

// A key or value of a map: any object that is not const, volatile or an array and whose destructor
// does not throw. It need not be copyable, movable or default-constructible.
template <class T>
concept map_element = std::is_object_v<T> && !std::is_array_v<T> &&
                      std::same_as<T, std::remove_cv_t<T>> && std::destructible<T>;

namespace detail {

template <class Handle, class Entry>
class entry_access {
 public:
  using element_type = const Entry;

  const Entry& operator*() const noexcept { return *self().get(); }
  const Entry* operator->() const noexcept { return self().get(); }
  explicit operator bool() const noexcept { return self().get() != nullptr; }

 private:
  friend Handle;
  entry_access() = default;

  const Handle& self() const noexcept { return static_cast<const Handle&>(*this); }
};

// A handle that carries its own copy of a small entry, and so holds nothing in the map.
template <class K, class V>
class copied_entry : public entry_access<copied_entry<K, V>, std::pair<const K, V>> {
 public:
  copied_entry() noexcept {}
  copied_entry(const K& key, const V& value) noexcept { assign(key, value); }
  copied_entry(const copied_entry& other) noexcept { *this = other; }

  copied_entry& operator=(const copied_entry& other) noexcept {
    if (!other.full_) {
      reset();
    } else if (this != &other) {
      assign(other->first, other->second);
    }
    return *this;
  }

  const std::pair<const K, V>& operator*() const noexcept { return entry_; }
  const std::pair<const K, V>* operator->() const noexcept { return &entry_; }
  const std::pair<const K, V>* get() const noexcept { return full_ ? &entry_ : nullptr; }
  void reset() noexcept { full_ = false; }

  // The key is const, so the pair is made anew, not assigned.
  void assign(const K& key, const V& value) noexcept {
    std::construct_at(&entry_, key, value);
    full_ = true;
  }

 private:
  union {
    std::pair<const K, V> entry_;
  };
  RECLAIM_IN_REGISTER bool full_ = false;
};

// A handle that pins the node around an entry.
template <class K, class V, class Policy>
class pinned_entry : public entry_access<pinned_entry<K, V, Policy>, std::pair<const K, V>> {
 public:
  pinned_entry() = default;

  // `holder` is a local that holds the node in which `entry` lies, or `held_by_row`.
  template <class Holder>
  RECLAIM_INLINE pinned_entry(const Holder& holder, const std::pair<const K, V>* entry)
      : pin_(holder, entry) {}

  const std::pair<const K, V>* get() const noexcept { return pin_.get(); }
  void reset() noexcept { pin_.reset(); }

 private:
  typename Policy::template pin<const std::pair<const K, V>> pin_;
};

}  // namespace detail
}  // namespace reclaim
