// A bucket: a tag byte for each of its slots, and one word that says which of them count.
//
// Readers never look at the lock. A writer that holds it may fill a slot that the state calls free,
// or replace a value with one atomic store; it does one such thing and then unlocks, which gives
// the state a new version. So a reader that sees the same state before and after reading a slot in
// use has read a whole entry, however long the writer stalls.
#pragma once

#include <reclaim/arch/byte_lanes.hpp>
#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/hashing/hash_code.hpp>
#include <reclaim/policy/link.hpp>

#include <atomic>
#include <bit>
#include <cstdint>

namespace reclaim::detail::hashing {

inline constexpr unsigned bucket_slots = 16;

// The lowest slot of a set that has a bit for each.
RECLAIM_INLINE unsigned first_of(std::uint64_t slots) noexcept {
  return static_cast<unsigned>(std::countr_zero(slots));
}

// From the lowest bit: which slots are in use; a Bloom filter of the keys in the overflow list;
// locked; moved to a larger table; the version.
class bucket_state {
 public:
  // Looks empty but matches every filter test, so a reader's fast path needs no test of its own.
  static constexpr bucket_state forwarding() noexcept { return {filter | locked_bit | moved_bit}; }

  unsigned used_slots() const noexcept { return static_cast<unsigned>(bits & all_slots); }
  unsigned free_slot() const noexcept { return first_of(~used_slots()); }
  bool full() const noexcept { return used_slots() == all_slots; }
  // Zero if every key that belongs here is in a slot.
  std::uint64_t overflow_filter() const noexcept { return bits & filter; }
  bool overflows() const noexcept { return overflow_filter() != 0; }
  bool may_lie_elsewhere(hash_code hash) const noexcept { return (bits & filter_bit(hash)) != 0; }
  bool locked() const noexcept { return (bits & locked_bit) != 0; }
  bool moved() const noexcept { return (bits & moved_bit) != 0; }

  bucket_state with_slot(unsigned index) const noexcept { return {bits | one << index}; }
  bucket_state without_slot(unsigned index) const noexcept { return {bits & ~(one << index)}; }
  bucket_state with_overflow(hash_code hash) const noexcept { return {bits | filter_bit(hash)}; }
  bucket_state without_overflow() const noexcept { return {bits & ~filter}; }
  bucket_state with_lock() const noexcept { return {bits | locked_bit}; }
  bucket_state next_version() const noexcept { return {bits + version_step}; }

  bool operator==(const bucket_state&) const = default;

  std::uint64_t bits;

 private:
  static constexpr std::uint64_t one = 1;
  static constexpr unsigned filter_bits = 4;
  static constexpr std::uint64_t all_slots = (one << bucket_slots) - 1;
  static constexpr std::uint64_t filter = ((one << filter_bits) - 1) << bucket_slots;
  static constexpr std::uint64_t locked_bit = one << (bucket_slots + filter_bits);
  static constexpr std::uint64_t moved_bit = locked_bit << 1;
  static constexpr std::uint64_t version_step = moved_bit << 1;

  static std::uint64_t filter_bit(hash_code hash) noexcept {
    return one << bucket_slots << hash.tag() % filter_bits;
  }
};

// Holds one entry that its bucket had no room for. Cells join a list only at its head, and no entry
// changes place within a table, so a search passes every entry that is present throughout.
template <class Slot>
struct overflow_cell {
  static constexpr std::uintptr_t unlinked_tag = 1;

  // Acquire: pairs with the store of the tag in `locked_bucket::unlink`.
  bool linked() const noexcept { return next.load(std::memory_order_acquire).tag() == 0; }

  link<overflow_cell> next;
  Slot slot;
};

// The slots themselves lie elsewhere in the table. Buckets are then small enough to stay in a
// cache that the entries do not fit, and a search for an absent key seldom reads anything else.
template <class Slot>
class alignas(32) bucket {
  using cell = overflow_cell<Slot>;

 public:
  // Sequentially consistent: pairs with `unlock`, `try_advance` and `set_state`.
  RECLAIM_INLINE bucket_state load_state() const noexcept { return {state_.load()}; }

  // The slots in use that have the tag of `hash`, a bit for each.
  RECLAIM_INLINE unsigned candidates(bucket_state seen, hash_code hash) const noexcept {
    // Acquire: pairs with `set_tag`, so a tag that has changed shows that its old key has gone.
    return tags_.match(hash.tag()) & static_cast<unsigned>(seen.bits);
  }

  // Each succeeds only if nothing has changed since `seen`, so what was found then still holds.
  RECLAIM_INLINE bool try_lock(bucket_state seen) noexcept {
    return try_replace(seen, seen.with_lock());
  }
  RECLAIM_INLINE bool try_advance(bucket_state seen, bucket_state next) noexcept {
    return try_replace(seen, next.next_version());
  }

  // Sequentially consistent, because readers do not wait for the lock: were the store left in a
  // buffer, a look-up that starts after the update has returned could miss it.
  RECLAIM_INLINE void unlock(bucket_state next) noexcept {
    state_.exchange(next.next_version().bits);
  }

  // A root for as long as the table is held: a cell is unlinked before it is retired.
  link<cell>& overflow() noexcept { return overflow_; }

  // The rest is for the lock's holder, or for a bucket that no other thread can reach yet.

  // Release: pairs with `load_state`.
  RECLAIM_INLINE void set_state(bucket_state next) noexcept {
    state_.store(next.bits, std::memory_order_release);
  }

  RECLAIM_INLINE void set_tag(unsigned index, hash_code hash) noexcept {
    tags_.set(index, hash.tag());
  }

  static cell* target(const link<cell>& from) noexcept {
    return from.load(std::memory_order_relaxed).get();
  }

 private:
  RECLAIM_INLINE bool try_replace(bucket_state seen, bucket_state next) noexcept {
    return RECLAIM_LIKELY(!seen.locked()) &&
           RECLAIM_LIKELY(state_.compare_exchange_strong(seen.bits, next.bits));
  }

  arch::byte_lanes tags_;
  std::atomic<std::uint64_t> state_{0};
  link<cell> overflow_;
};

}  // namespace reclaim::detail::hashing
