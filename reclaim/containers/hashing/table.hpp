// One allocation: a header, the buckets, and then the slots of each bucket.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/hashing/bucket.hpp>
#include <reclaim/containers/hashing/hash_code.hpp>
#include <reclaim/os/failure.hpp>
#include <reclaim/retire/node_cache.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <new>

namespace reclaim::detail::hashing {

template <class Slot>
class alignas(cache_line) table {
  using cell = overflow_cell<Slot>;

 public:
  // Also frees the cells that are still linked: whoever stands on one holds the table too.
  struct deleter {
    void operator()(table* dead) const noexcept {
      for (std::size_t i = 0; i < dead->buckets(); ++i) dead->free_cells(i);
      ::operator delete(dead, std::align_val_t{alignof(table)});
    }
  };
  using pointer = std::unique_ptr<table, deleter>;

  // Its slots are raw memory until `reset`, so that they are touched once, as they are filled.
  static pointer make(std::size_t entries) {
    unsigned level = 0;
    for (; capacity_at(level) < entries; ++level) {
      if (level == top_level) throw_bad_alloc();
    }
    void* memory = ::operator new(bytes_at(level), std::align_val_t{alignof(table)});
    return pointer(::new (memory) table(level));
  }

  std::size_t buckets() const noexcept { return buckets_; }
  std::size_t capacity() const noexcept { return capacity_at(level()); }
  std::size_t bytes() const noexcept { return bytes_at(level()); }

  RECLAIM_INLINE std::size_t index_of(hash_code hash) const noexcept {
    return static_cast<std::size_t>(hash.index_among(buckets_));
  }
  RECLAIM_INLINE std::size_t index_of(std::uint64_t position) const noexcept {
    return static_cast<std::size_t>(position >> shift_);
  }
  std::uint64_t position_of(std::size_t index) const noexcept {
    return std::uint64_t{index} << shift_;
  }

  RECLAIM_INLINE bucket<Slot>& bucket_at(std::size_t index) noexcept {
    return reinterpret_cast<bucket<Slot>*>(this + 1)[index];
  }
  RECLAIM_INLINE Slot* slots_at(std::size_t index) noexcept {
    return slots_ + index * bucket_slots;
  }

  // Adding up the size reads every writer's cache line, so of the inserts that find their bucket
  // full, only those that draw this lot look whether it is time to grow.
  bool checks_size(hash_code hash) const noexcept {
    return (hash.lot() & ((1U << std::min(level() / 3, 5U)) - 1)) == 0;
  }

  // The rest is for a bucket that is locked, or that no other thread can reach.

  void reset(std::size_t index) noexcept {
    free_cells(index);
    bucket_at(index).set_state({0});
    std::uninitialized_default_construct_n(slots_at(index), bucket_slots);
  }

  template <class Visitor>
  RECLAIM_INLINE void for_each_slot(std::size_t index, Visitor visitor) {
    bucket<Slot>& home = bucket_at(index);
    for (unsigned used = home.load_state().used_slots(); used != 0; used &= used - 1) {
      visitor(slots_at(index)[first_of(used)]);
    }
    for (cell* at = home.target(home.overflow()); at != nullptr; at = home.target(at->next)) {
      visitor(at->slot);
    }
  }

 private:
  static constexpr unsigned top_level =
      std::min<unsigned>(position_bits, std::numeric_limits<std::size_t>::digits - 14);

  static std::size_t buckets_at(unsigned level) noexcept {
    return static_cast<std::size_t>(fewest_buckets << level);
  }
  // Ten and a half entries for each bucket, of which one in a hundred overflows.
  static std::size_t capacity_at(unsigned level) noexcept { return buckets_at(level) * 21 / 2; }
  static std::size_t bytes_before_slots(unsigned level) noexcept {
    const std::size_t bytes = sizeof(table) + buckets_at(level) * sizeof(bucket<Slot>);
    return (bytes + cache_line - 1) / cache_line * cache_line;
  }
  static std::size_t bytes_at(unsigned level) noexcept {
    return bytes_before_slots(level) + buckets_at(level) * bucket_slots * sizeof(Slot);
  }

  explicit table(unsigned level) noexcept
      : shift_(position_bits - level),
        buckets_(buckets_at(level)),
        slots_(reinterpret_cast<Slot*>(reinterpret_cast<char*>(this) + bytes_before_slots(level))) {
    std::uninitialized_default_construct_n(&bucket_at(0), buckets());
  }

  unsigned level() const noexcept { return position_bits - shift_; }

  void free_cells(std::size_t index) noexcept {
    link<cell>& head = bucket_at(index).overflow();
    while (cell* const dead = bucket<Slot>::target(head)) {
      head.store(dead->next.load(std::memory_order_relaxed), std::memory_order_relaxed);
      node_deleter{}(dead);
    }
  }

  const unsigned shift_;
  const std::size_t buckets_;
  Slot* const slots_;

 public:
  std::atomic<table*> larger{nullptr};
  const Slot blank{};  // For a search to read when no slot may match.
  // The first bucket that no thread has yet undertaken to move there.
  alignas(cache_line) std::atomic<std::size_t> unclaimed{0};
  std::atomic<bool> outgrown{false};  // Whether an insert has set out to make `larger`.
};

// Where a search stands, or ended.
template <class Slot>
struct place {
  static constexpr unsigned no_index = bucket_slots;

  RECLAIM_INLINE static place in_bucket(table<Slot>& in, std::size_t number) noexcept {
    return {&in, &in.bucket_at(number), in.slots_at(number), in.bucket_at(number).load_state()};
  }

  RECLAIM_INLINE bool unchanged() const noexcept { return home->load_state() == state; }

  RECLAIM_IN_REGISTER table<Slot>* in;
  bucket<Slot>* home;
  Slot* slots;
  bucket_state state;  // As the search saw it.
  Slot* found = nullptr;
  unsigned index = no_index;  // Of `found` among `slots`, unless it is in an overflow cell.
};

}  // namespace reclaim::detail::hashing
