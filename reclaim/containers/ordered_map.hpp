// A concurrent sorted map: a B+ tree whose readers take no lock, write nothing shared and never
// wait for a writer. docs/ordered_map.md is its manual and btree/tree.hpp argues its protocol.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/btree/iterator.hpp>
#include <reclaim/containers/btree/layout.hpp>
#include <reclaim/containers/btree/tree.hpp>
#include <reclaim/containers/btree/trunk.hpp>
#include <reclaim/containers/map_entry.hpp>
#include <reclaim/containers/map_interface.hpp>
#include <reclaim/containers/striped_counter.hpp>
#include <reclaim/policy/policy.hpp>
#include <reclaim/policy/scan.hpp>

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace reclaim {

// The tree keeps copies of some keys to steer by.
template <class K>
concept ordered_key = map_element<K> && std::copy_constructible<K>;

template <class Compare, class K>
concept key_order = std::strict_weak_order<const Compare&, const K&, const K&>;

// The members that it shares with hash_map are in map_interface.hpp.
template <ordered_key K, map_element V, policy Policy = scan, key_order<K> Compare = std::less<K>>
class ordered_map : public detail::map_interface<ordered_map<K, V, Policy, Compare>, K, V,
                                                 detail::transparent<Compare>> {
  using base = typename ordered_map::map_interface;
  using layout = detail::btree::layout<K, V, Policy, Compare>;
  using bound = detail::btree::bound;
  using need = detail::btree::need;

  // A range outlives its arguments, so it keeps text that they only point to.
  template <class Key>
  using range_end = std::conditional_t<
      layout::text_keys && std::convertible_to<const Key&, std::string_view>, std::string,
      std::conditional_t<base::template usable_as_is<Key>, std::decay_t<const Key>, K>>;

 public:
  using key_compare = Compare;
  using handle = typename layout::handle;
  using iterator = detail::btree::iterator<layout>;
  using const_iterator = iterator;

  ordered_map() : ordered_map(Compare()) {}
  explicit ordered_map(Compare compare) : tree_(std::move(compare)) {}

  [[nodiscard]] std::size_t size() const noexcept { return size_.total(); }
  [[nodiscard]] Compare key_comp() const { return tree_.less; }

  // Erases each key that is present throughout the call, one at a time.
  void clear() {
    for (const auto& entry : *this) erase_key(entry.first);
  }

  [[nodiscard]] iterator begin() const {
    return {tree_, start_at<bound::lower>, detail::btree::search_for_first{}, iterator::batch_size};
  }
  [[nodiscard]] iterator end() const noexcept { return {}; }

  // The first entry whose key is not less than `key`.
  template <class Key = K>
    requires(base::template names_key<const Key&>)
  [[nodiscard]] iterator lower_bound(const Key& key) const {
    return {tree_, start_at<bound::lower>, tree_.search_for(base::as_key(key)), 1};
  }

  // The first entry whose key is greater than `key`.
  template <class Key = K>
    requires(base::template names_key<const Key&>)
  [[nodiscard]] iterator upper_bound(const Key& key) const {
    return {tree_, start_at<bound::upper>, tree_.search_for(base::as_key(key)), 1};
  }

  // The entries with `low <= key < high`, in order.
  template <class Low = K, class High = K>
    requires(base::template names_key<const Low&>)
  [[nodiscard]] auto range(const Low& low, const High& high) const
    requires(base::template names_key<const High&>)
  {
    return detail::btree::key_range(tree_, range_end<Low>(low), range_end<High>(high));
  }

 private:
  friend base;
  using position = detail::btree::position;
  template <need IfAbsent, need IfPresent>
  using edit = detail::btree::edit<layout, IfAbsent, IfPresent>;
  template <bound Bound>
  static constexpr std::integral_constant<bound, Bound> start_at{};

  template <class Key>
  RECLAIM_NOINLINE bool contains_key(const Key& key) const {
    bool found = false;
    detail::btree::read(tree_, key, [&](auto, position where) RECLAIM_INLINE_LAMBDA {
      found = where.found;
      return true;
    });
    return found;
  }

  // Calls `use(found, key, value)` on a small entry's words. They are read even if the key is
  // absent, so that nothing before the caller's own test branches on that.
  template <class Key, class Use>
  RECLAIM_ON_STACK auto with_words(const Key& key, const Use& use) const {
    bool found = false;
    typename layout::head stored_key{};
    typename layout::payload value{};
    detail::btree::read(tree_, key, [&](auto leaf, position where) RECLAIM_INLINE_LAMBDA {
      found = where.found;
      stored_key = leaf.head(leaf.readable(where.rank));
      value = leaf.payload(leaf.readable(where.rank));
      return true;
    });
    return use(found, detail::btree::from_word<K>(stored_key), detail::btree::from_word<V>(value));
  }

  // An empty `Result`, or one that `fill` has set from the local that holds the entry.
  template <class Result, bool FillIsOurCode, class Key, class Fill>
  RECLAIM_NOINLINE Result with_entry(const Key& key, const Fill& fill) const {
    Result result;
    detail::btree::read<FillIsOurCode>(tree_, key,
                                       [&](auto leaf, position where) RECLAIM_INLINE_LAMBDA {
                                         result.reset();
                                         if (!where.found) return true;
                                         typename decltype(leaf)::box_holder entry;
                                         if (!leaf.fetch(where.rank, entry)) return false;
                                         fill(result, entry);
                                         return true;
                                       });
    return result;
  }

  template <class Key>
  RECLAIM_INLINE handle find_key(const Key& key) const {
    if constexpr (layout::inline_entries) {
      return with_words(key, [](bool found, const K& stored_key, const V& value) {
        return found ? handle(stored_key, value) : handle();
      });
    } else {
      return with_entry<handle, true>(
          key, [](handle& result, const auto& entry) { result = handle(entry, entry.get()); });
    }
  }

  template <class Key>
  RECLAIM_INLINE std::optional<V> get_key(const Key& key) const {
    if constexpr (layout::inline_entries) {
      return with_words(key, [](bool found, const K&, const V& value) {
        return found ? std::optional<V>(value) : std::nullopt;
      });
    } else {
      return with_entry<std::optional<V>, std::is_trivially_copy_constructible_v<V>>(
          key, [](auto& result, const auto& entry) { result.emplace(entry->second); });
    }
  }

  template <class Key, class... Args>
  bool emplace_key(Key&& key, Args&&... args) {
    edit<need::room, need::nothing> place(tree_, key);
    if (place.found()) return false;
    insert_at(place, std::forward<Key>(key), std::forward<Args>(args)...);
    return true;
  }

  template <class Key, class Value>
  bool assign_key(Key&& key, Value&& value) {
    edit<need::room, need::lock> place(tree_, key);
    store_at(place, std::forward<Key>(key), std::forward<Value>(value));
    return !place.found();
  }

  template <class Key>
  bool erase_key(const Key& key) {
    return erase_key_if(key, [](const V&) { return true; });
  }

  template <class Key, class Condition>
  bool erase_key_if(const Key& key, Condition&& condition) {
    edit<need::nothing, need::surplus> place(tree_, key);
    if (!place.found() || !condition(static_cast<const V&>(place.value()))) return false;
    erase_at(place);
    return true;
  }

  template <class Key, class F>
  bool compute_key(Key&& key, F&& f) {
    edit<need::room, need::surplus> place(tree_, key);
    const auto call_with = [&](const V& current) { return f(std::addressof(current)); };
    if (std::optional<V> next = place.found() ? call_with(place.value()) : f(nullptr)) {
      store_at(place, std::forward<Key>(key), std::move(*next));
    } else if (place.found()) {
      erase_at(place);
    }
    return place.found();
  }

  template <class... Args>
  RECLAIM_INLINE void insert_at(auto& place, Args&&... args) {
    place.insert(std::forward<Args>(args)...);
    size_.add(1);
  }

  template <class Key, class Value>
  RECLAIM_INLINE void store_at(auto& place, Key&& key, Value&& value) {
    if (place.found()) {
      place.replace(std::forward<Value>(value));
    } else {
      insert_at(place, std::forward<Key>(key), std::forward<Value>(value));
    }
  }

  RECLAIM_INLINE void erase_at(auto& place) {
    place.erase();
    size_.add(-1);
  }

  detail::striped_counter size_;
  detail::btree::trunk<layout> tree_;
};

}  // namespace reclaim
