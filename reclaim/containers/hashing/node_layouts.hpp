// Entries that are too large for a slot, or not trivially copyable. See layout.hpp.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/hashing/hash_code.hpp>
#include <reclaim/containers/hashing/keyed_entry.hpp>
#include <reclaim/containers/hashing/packed.hpp>
#include <reclaim/containers/hashing/text_shortcut.hpp>
#include <reclaim/containers/map_entry.hpp>
#include <reclaim/policy/owner.hpp>
#include <reclaim/retire/node_cache.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

namespace reclaim::detail::hashing {

// Never changes. It keeps the hash, so that growing calls none of the user's code.
template <class Payload>
struct node {
  template <class... Args>
  RECLAIM_INLINE explicit node(hash_code hash, Args&&... args)
      : code(hash), payload(std::forward<Args>(args)...) {}

  const Payload* address() const noexcept { return std::addressof(payload); }

  hash_code code;
  Payload payload;
};

}  // namespace reclaim::detail::hashing

template <class Payload>
inline constexpr bool reclaim::detail::only_frees_memory<reclaim::detail::hashing::node<Payload>> =
    only_frees_memory<Payload>;

namespace reclaim::detail::hashing {

template <class Node, class Policy>
class node_keeper {
 public:
  RECLAIM_INLINE static void prepare_to_retire() { Policy::reserve(); }

  RECLAIM_INLINE void retire(const auto& old) {
    if constexpr (std::is_trivially_destructible_v<Node>) {
      Policy::retire(old.held, node_deleter{});
    } else {
      owner_.retire(old.held, node_deleter{});
    }
  }

  // `for_each` calls its argument with the contents of every slot in use.
  void destroy_all(auto for_each) noexcept {
    const auto last = owner_.close();
    for_each([&](const auto& live) { last.dispose(live.held, node_deleter{}); });
  }

 private:
  owner<Policy> owner_;
};

// The key in a node, the value in the slot: an update allocates and retires nothing.
template <class K, class V, class Policy>
class key_node_layout : public node_keeper<node<K>, Policy> {
  using value_image = packed<V, std::uint64_t>;
  using shortcut_type = std::conditional_t<standard_text<K>, text_shortcut, no_shortcut>;

 public:
  using entry = keyed_entry<K, V, Policy>;
  static constexpr bool key_in_slot = false, value_in_slot = true;

  struct contents {
    node<K>* held;
    value_image value_bits;
    [[no_unique_address]] shortcut_type shortcut;

    const K& key() const noexcept { return held->payload; }
    V value() const noexcept { return value_bits.get(); }
    hash_code hash(const auto&) const noexcept { return held->code; }
  };

  struct slot {
    RECLAIM_INLINE contents load() const noexcept {
      return {held.load(std::memory_order_acquire), value.load(), shortcut.load()};
    }
    RECLAIM_INLINE void store(const contents& fresh) noexcept {
      held.store(fresh.held, std::memory_order_release);
      value.store(fresh.value_bits);
      shortcut.store(fresh.shortcut);
    }

    std::atomic<node<K>*> held;
    atomic_packed<V, std::uint64_t> value;
    [[no_unique_address]] typename shortcut_type::atomic shortcut;
  };

  template <class Access>
  class view {
   public:
    RECLAIM_INLINE void read(const slot& from) {
      held_.load(from.held);
      value_ = from.value.load();
      shortcut_ = from.shortcut.load();
    }
    RECLAIM_INLINE contents get() const noexcept { return {held_.get(), value_, shortcut_}; }
    RECLAIM_INLINE entry handle() const { return {held_, held_->address(), value_.get()}; }

   private:
    typename Access::template local<node<K>> held_;
    value_image value_{};
    [[no_unique_address]] shortcut_type shortcut_{};
  };

  class shown {
   public:
    RECLAIM_INLINE shown() noexcept {}
    shown(const shown& other) noexcept
        : pair_(held_by_row{}, other.pair_.first, other.pair_.second) {}
    RECLAIM_INLINE ~shown() {}  // The pair has no pin of its own to release.

    RECLAIM_INLINE const node<K>* read(const slot& from) noexcept {
      const node<K>* const held = from.held.load(std::memory_order_acquire);
      std::construct_at(&pair_, held_by_row{}, *held->address(), from.value.load().get());
      return held;
    }
    const typename entry::element_type& get() const noexcept { return pair_; }
    entry handle() const { return entry(pair_); }

   private:
    union {
      keyed_pair<K, V, Policy> pair_;
    };
  };

  template <class Key, class... Args>
  RECLAIM_INLINE static contents make(hash_code hash, Key&& key, Args&&... args) {
    const auto value = value_image::make(std::forward<Args>(args)...);
    node<K>* const made = make_node<node<K>>(hash, std::forward<Key>(key));
    return {made, value, shortcut_type::to(made->payload)};
  }
};

// Both in a node: a new value gets a new node.
template <class K, class V, class Policy>
class pair_node_layout : public node_keeper<node<std::pair<const K, V>>, Policy> {
  using pair_node = node<std::pair<const K, V>>;

 public:
  using entry = pinned_entry<K, V, Policy>;
  static constexpr bool key_in_slot = false, value_in_slot = false;

  struct contents {
    pair_node* held;

    const K& key() const noexcept { return held->payload.first; }
    const V& value() const noexcept { return held->payload.second; }
    hash_code hash(const auto&) const noexcept { return held->code; }
  };

  struct slot {
    RECLAIM_INLINE contents load() const noexcept { return {held.load(std::memory_order_acquire)}; }
    RECLAIM_INLINE void store(const contents& fresh) noexcept {
      held.store(fresh.held, std::memory_order_release);
    }

    std::atomic<pair_node*> held;
  };

  template <class Access>
  class view {
   public:
    RECLAIM_INLINE void read(const slot& from) { held_.load(from.held); }
    RECLAIM_INLINE contents get() const noexcept { return {held_.get()}; }
    RECLAIM_INLINE entry handle() const { return {held_, held_->address()}; }

   private:
    typename Access::template local<pair_node> held_;
  };

  class shown {
   public:
    RECLAIM_INLINE const pair_node* read(const slot& from) noexcept {
      return held_ = from.load().held;
    }
    const std::pair<const K, V>& get() const noexcept { return held_->payload; }
    entry handle() const { return {held_by_row{}, held_->address()}; }

   private:
    const pair_node* held_;
  };

  template <class Key, class... Args>
  RECLAIM_INLINE static contents make(hash_code hash, Key&& key, Args&&... args) {
    return {make_node<pair_node>(hash, std::piecewise_construct,
                                 std::forward_as_tuple(std::forward<Key>(key)),
                                 std::forward_as_tuple(std::forward<Args>(args)...))};
  }
};

}  // namespace reclaim::detail::hashing
