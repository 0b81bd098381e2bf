// A concurrent hash map whose look-ups take no lock and write nothing shared.
//
// hashing/bucket.hpp says how readers and a writer share a bucket, directory.hpp why a search is
// safe, and migration.hpp how the table grows. The point operations are in map_interface.hpp.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/arch/prefetch_for_write.hpp>
#include <reclaim/containers/hash.hpp>
#include <reclaim/containers/hashing/directory.hpp>
#include <reclaim/containers/hashing/iterator.hpp>
#include <reclaim/containers/hashing/layout.hpp>
#include <reclaim/containers/hashing/probe.hpp>
#include <reclaim/containers/map_interface.hpp>
#include <reclaim/containers/striped_counter.hpp>
#include <reclaim/policy/policy.hpp>
#include <reclaim/policy/scan.hpp>

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace reclaim {

template <class Hash, class K>
concept hash_function_for = std::is_invocable_r_v<std::size_t, const Hash&, const K&>;

template <map_element K, map_element V, policy Policy = scan, hash_function_for<K> Hash = hash<K>,
          std::predicate<const K&, const K&> Equal = std::equal_to<>>
class hash_map
    : public detail::map_interface<hash_map<K, V, Policy, Hash, Equal>, K, V,
                                   detail::transparent<Hash> && detail::transparent<Equal>> {
  using layout = detail::hashing::layout_for<K, V, Policy>;
  using directory = detail::hashing::directory<layout, Policy>;

 public:
  using hasher = Hash;
  using key_equal = Equal;
  using handle = typename layout::entry;
  using iterator = detail::hashing::iterator<layout, Policy>;
  using const_iterator = iterator;

  hash_map() : hash_map(0) {}

  explicit hash_map(std::size_t expected_keys, Hash hash = Hash(), Equal equal = Equal())
      : tables_(expected_keys), hash_{std::move(hash), {}}, equal_(std::move(equal)) {}

  ~hash_map() {
    entries_.destroy_all([&](auto destroy) { tables_.for_each_unshared(destroy); });
  }

  // Exact when no update is under way.
  [[nodiscard]] std::size_t size() const noexcept { return size_.total(); }

  // How many keys the map takes before it grows.
  [[nodiscard]] std::size_t capacity() const { return tables_.capacity(); }
  void reserve(std::size_t keys) { tables_.reserve(keys, hash_); }

  // Erases each key that is present throughout the call, one by one. The capacity stays.
  void clear() {
    for (const auto& present : *this) erase_key(present.first);
  }

  [[nodiscard]] iterator begin() const { return iterator(tables_); }
  [[nodiscard]] iterator end() const noexcept { return iterator(); }

 private:
  friend typename hash_map::map_interface;
  using hash_code = detail::hashing::hash_code;
  using place = typename directory::place_type;
  using locked_bucket = detail::hashing::locked_bucket<typename layout::slot>;
  using contents = typename layout::contents;

  struct mixed_hash {
    template <class Key>
    RECLAIM_INLINE hash_code operator()(const Key& key) const {
      const auto word = static_cast<std::size_t>(hash(key));
      constexpr bool well_spread = detail::standard_text<K> && std::same_as<Hash, reclaim::hash<K>>;
      return well_spread ? mix.only_seed(word) : mix(word);
    }

    Hash hash;
    detail::hashing::mixer mix;
  };

  template <class Key>
  RECLAIM_INLINE auto probe(const Key& key) const noexcept {
    return detail::hashing::probe_for<K>(key, equal_);
  }

  template <class Key>
  using probe_type = decltype(detail::hashing::probe_for<K>(std::declval<const Key&>(),
                                                            std::declval<const Equal&>()));

  // Whether the look-up needs only the slot, and so can do without a branch on its outcome.
  template <class Key>
  static constexpr bool peeks = layout::value_in_slot && probe_type<Key>::only_our_code;

  template <class Key>
  RECLAIM_INLINE bool contains_key(const Key& key) const {
    if constexpr (peeks<Key>) {
      return tables_.peek(hash_(key), probe(key)).second;
    } else {
      return tables_.search(hash_(key), probe(key),
                            [](const place& at, const auto&) { return at.found != nullptr; });
    }
  }

  template <class Key>
  RECLAIM_INLINE std::optional<V> get_key(const Key& key) const {
    const auto copy = [](const place& at, const auto& seen) {
      return at.found ? std::optional<V>(std::in_place, seen.get().value()) : std::nullopt;
    };
    if constexpr (peeks<Key>) {
      const auto [seen, found] = tables_.peek(hash_(key), probe(key));
      std::optional<V> result(seen.get());  // Written so, it compiles to no branch.
      if (!found) result.reset();
      return result;
    } else if constexpr (std::is_trivially_copy_constructible_v<V>) {
      return tables_.search(hash_(key), probe(key), copy);
    } else {
      return tables_.search(hash_(key), detail::hashing::beside_user_code(probe(key)), copy);
    }
  }

  template <class Key>
  RECLAIM_INLINE handle find_key(const Key& key) const {
    if constexpr (peeks<Key> && std::is_integral_v<K>) {
      // Equal integers are the same, so the handle can take its key from the caller.
      const auto [seen, found] = tables_.peek(hash_(key), probe(key));
      handle result(key, seen.get());
      if (!found) result.reset();
      return result;
    }
    return tables_.search(hash_(key), probe(key), [](const place& at, const auto& seen) {
      return at.found ? seen.handle() : handle();
    });
  }

  template <class Key, class... Args>
  bool emplace_key(Key&& key, Args&&... args) {
    const hash_code hash = hash_(key);
    const place at = lock<intent::insert>(hash, key);
    if (at.home == nullptr) return false;
    locked_bucket locked(at);
    if (at.found) return false;
    add(locked, hash, std::forward<Key>(key), std::forward<Args>(args)...);
    return true;
  }

  template <class Key, class Value>
  bool assign_key(Key&& key, Value&& value) {
    const hash_code hash = hash_(key);
    const place at = lock<intent::store>(hash, key);
    locked_bucket locked(at);
    store(locked, at, hash, std::forward<Key>(key), std::forward<Value>(value));
    return at.found == nullptr;
  }

  template <class Key, class F>
  bool compute_key(Key&& key, F f) {
    const hash_code hash = hash_(key);
    const place at = lock<intent::store>(hash, key);
    locked_bucket locked(at);
    std::optional<V> next = at.found ? with_address(at.found->load().value(), f) : f(nullptr);
    if (next) {
      store(locked, at, hash, std::forward<Key>(key), *std::move(next));
    } else if (at.found) {
      remove(locked, at);
    }
    return at.found != nullptr;
  }

  // An entry in one of the bucket's own slots goes with one compare-and-swap, and no lock.
  template <class Key>
  bool erase_key(const Key& key) {
    struct attempt {
      bool present, erased;
      contents old;
    };
    const hash_code hash = hash_(key);
    const attempt first = tables_.search(hash, probe(key), [](const place& at, const auto& seen) {
      if (at.index == place::no_index) return attempt{at.found != nullptr, false, {}};
      layout::prepare_to_retire();
      const bool erased = at.home->try_advance(at.state, at.state.without_slot(at.index));
      return attempt{true, erased, seen.get()};
    });
    if (!first.present) return false;
    if (!first.erased) [[unlikely]]
      return erase_key_if(key, [](const V&) { return true; });
    size_.add(-1);
    entries_.retire(first.old);
    return true;
  }

  template <class Key, class Condition>
  RECLAIM_NOINLINE bool erase_key_if(const Key& key, Condition&& condition) {
    const place at = lock<intent::erase>(hash_(key), key);
    locked_bucket locked(at);
    if (!at.found || !condition(at.found->load().value())) return false;
    remove(locked, at);
    return true;
  }

  enum class intent { insert, store, erase };

  // Locks the key's bucket. If the search alone shows that there is nothing to do, it writes
  // nothing and returns a place with no bucket.
  template <intent Intent, class Key>
  RECLAIM_INLINE place lock(hash_code hash, const Key& key) {
    enum class next { proceed, wait, make_room };
    const auto try_lock = [hash](const place& end, const auto&) {
      if (Intent == (end.found ? intent::insert : intent::erase)) {
        return std::pair(place{}, next::proceed);
      }
      if (!end.found && end.state.full() && end.in->checks_size(hash)) [[unlikely]] {
        return std::pair(end, next::make_room);
      }
      // So that the slot's line comes from another core beside the bucket's, and not after it.
      detail::arch::prefetch_for_write(end.found ? end.found : end.slots + end.state.free_slot());
      return std::pair(end, end.home->try_lock(end.state) ? next::proceed : next::wait);
    };
    const auto [at, step] =
        tables_.template search < Intent == intent::store > (hash, probe(key), try_lock);
    if (step == next::proceed) [[likely]]
      return at;
    // Before the insert, so that a failure to grow leaves the map as it was.
    if (step == next::make_room) tables_.make_room(size(), hash_);
    return tables_.lock_and_search(hash, probe(key));
  }

  template <class F>
  RECLAIM_INLINE static std::optional<V> with_address(const V& value, F& f) {
    return f(std::addressof(value));
  }

  template <class... Args>
  RECLAIM_INLINE void add(locked_bucket& locked, hash_code hash, Args&&... args) {
    locked.insert(hash, [&] { return layout::make(hash, std::forward<Args>(args)...); });
    locked.unlock();
    size_.add(1);
  }

  template <class Key, class Value>
  RECLAIM_INLINE void store(locked_bucket& locked, const place& at, hash_code hash, Key&& key,
                            Value&& value) {
    if (!at.found) return add(locked, hash, std::forward<Key>(key), std::forward<Value>(value));
    if constexpr (layout::value_in_slot) {
      at.found->value.assign(std::forward<Value>(value));
    } else {
      // Before the arguments are moved from, and again as their constructors may have retired.
      layout::prepare_to_retire();
      const contents old = at.found->load();
      std::unique_ptr<std::remove_pointer_t<decltype(old.held)>, detail::node_deleter> made;
      // The entry keeps the key that it has, as in the standard maps, unless that cannot be copied.
      if constexpr (std::copy_constructible<K>) {
        made.reset(layout::make(hash, old.key(), std::forward<Value>(value)).held);
      } else {
        made.reset(layout::make(hash, std::forward<Key>(key), std::forward<Value>(value)).held);
      }
      layout::prepare_to_retire();
      at.found->store({made.release()});
      locked.unlock();
      entries_.retire(old);
    }
  }

  RECLAIM_INLINE void remove(locked_bucket& locked, const place& at) {
    Policy::reserve();
    const contents old = at.found->load();
    auto* const cell = locked.erase();
    locked.unlock();
    size_.add(-1);
    if (cell != nullptr) Policy::retire(cell, detail::node_deleter{}, sizeof(*cell));
    entries_.retire(old);
  }

  directory tables_;
  mixed_hash hash_;
  Equal equal_;
  detail::striped_counter size_;
  layout entries_;
};

}  // namespace reclaim
