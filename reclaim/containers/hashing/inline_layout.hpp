// A small key and value, both in the slot. See layout.hpp.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/hashing/hash_code.hpp>
#include <reclaim/containers/hashing/packed.hpp>
#include <reclaim/containers/map_entry.hpp>

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

namespace reclaim::detail::hashing {

template <class K, class V>
class inline_layout {
  using word = std::conditional_t<sizeof(V) <= 4 && alignof(K) <= 4, std::uint32_t, std::uint64_t>;

 public:
  using entry = copied_entry<K, V>;
  static constexpr bool key_in_slot = true, value_in_slot = true;

  struct contents {
    packed<K, word> key_bits;
    packed<V, word> value_bits;

    K key() const noexcept { return key_bits.get(); }
    V value() const noexcept { return value_bits.get(); }
    hash_code hash(const auto& hasher) const { return hasher(key()); }
  };

  struct slot {
    RECLAIM_INLINE contents load() const noexcept { return {key.load(), value.load()}; }
    RECLAIM_INLINE void store(const contents& fresh) noexcept {
      key.store(fresh.key_bits);
      value.store(fresh.value_bits);
    }

    atomic_packed<K, word> key;
    atomic_packed<V, word> value;
  };

  template <class Access>
  class view {
   public:
    RECLAIM_INLINE void read(const slot& from) noexcept { seen_ = from.load(); }
    RECLAIM_INLINE const contents& get() const noexcept { return seen_; }
    RECLAIM_INLINE entry handle() const noexcept { return {seen_.key(), seen_.value()}; }

   private:
    contents seen_{};
  };

  class shown {
   public:
    RECLAIM_INLINE shown() noexcept {}
    RECLAIM_INLINE void read(const slot& from) noexcept {
      const contents seen = from.load();
      std::construct_at(&pair_, seen.key(), seen.value());
    }
    const std::pair<const K, V>& get() const noexcept { return pair_; }
    entry handle() const noexcept { return {pair_.first, pair_.second}; }

   private:
    union {
      std::pair<const K, V> pair_;
    };
  };

  template <class Key, class... Args>
  RECLAIM_INLINE static contents make(hash_code, Key&& key, Args&&... args) {
    return {packed<K, word>::make(std::forward<Key>(key)),
            packed<V, word>::make(std::forward<Args>(args)...)};
  }

  // An entry in a slot needs no freeing.
  static void prepare_to_retire() noexcept {}
  void retire(const contents&) noexcept {}
  void destroy_all(auto) noexcept {}
};

}  // namespace reclaim::detail::hashing
