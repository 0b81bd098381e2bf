// The tables of one map: the root and, while the map grows, the one that will replace it.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/hashing/migration.hpp>
#include <reclaim/containers/hashing/table.hpp>
#include <reclaim/retire/collect.hpp>
#include <reclaim/retire/retirer.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace reclaim::detail::hashing {

template <class Slot, class Policy>
class table_chain {
  using table_type = table<Slot>;
  using table_pin = typename Policy::template pin<table_type>;

 public:
  explicit table_chain(std::size_t entries) {
    auto first = table_type::make(entries);
    for (std::size_t i = 0; i < first->buckets(); ++i) first->reset(i);
    root_.store(first.release(), std::memory_order_relaxed);
  }

  table_chain(const table_chain&) = delete;
  table_chain& operator=(const table_chain&) = delete;

  ~table_chain() {
    const typename table_type::pointer first(root_.load(std::memory_order_relaxed));
    const typename table_type::pointer larger(first->larger.load(std::memory_order_relaxed));
  }

  // For a map that has `entries` and is about to get one more. The thread that starts the growth
  // sees it through; another moves one share and goes on, unless the larger table is full as well.
  template <class Hasher>
  RECLAIM_NOINLINE void make_room(std::size_t entries, const Hasher& hasher) {
    {
      const table_pin current{root_};
      if (entries < current->capacity()) return;
      // Relaxed: it only saves many threads from each making a table, of which one would be kept.
      const bool started = current->outgrown.exchange(true, std::memory_order_relaxed);
      if (started && entries < 2 * current->capacity()) {
        // Acquire: pairs with the exchange in `outgrow`.
        table_type* const larger = current->larger.load(std::memory_order_acquire);
        if (larger != nullptr) migration(*current, larger, hasher).help();
        return;
      }
    }
    reserve(entries + 1, hasher);
  }

  template <class Hasher>
  void reserve(std::size_t entries, const Hasher& hasher) {
    for (;;) {
      table_pin current{root_};
      if (entries <= current->capacity()) return;
      table_type* const old = current.get();
      if (!outgrow(*old, entries, hasher)) continue;
      current.reset();
      retire(old);
    }
  }

  std::size_t capacity() const { return table_pin(root_)->capacity(); }

  // For the map's destructor, when no other thread is left.
  template <class Visitor>
  void for_each_unshared(Visitor visitor) noexcept {
    table_type* const first = root_.load(std::memory_order_relaxed);
    for (std::uint64_t position = 0; position != end_position;) {
      const bool moved = first->bucket_at(first->index_of(position)).load_state().moved();
      table_type* const in = moved ? first->larger.load(std::memory_order_relaxed) : first;
      in->for_each_slot(in->index_of(position), [&](const Slot& live) { visitor(live.load()); });
      position = in->position_of(in->index_of(position) + 1);
    }
  }

  const std::atomic<table_type*>& root() const noexcept { return root_; }

  // Advances `holder` to the table in which `where`, a hash or a position, has not moved.
  template <class Local>
  RECLAIM_INLINE place<Slot> descend(Local& holder, auto where) const {
    for (;;) {
      table_type& in = *holder;
      const std::size_t index = in.index_of(where);
      const bucket_state state = in.bucket_at(index).load_state();
      // Not `place::in_bucket`, whose result g++ would copy through memory on each turn.
      if (!state.moved()) [[likely]]
        return {&in, &in.bucket_at(index), in.slots_at(index), state};
      // While a table is the root, its successor has not been the root, and so is not retired.
      const auto still_root = [&] { return root_.load() == &in; };
      if (!holder.follow(holder, in.larger, still_root)) holder.load(root_);
    }
  }

 private:
  // Returns whether this thread was the one to replace `old` as the root.
  template <class Hasher>
  bool outgrow(table_type& old, std::size_t entries, const Hasher& hasher) {
    // Acquire and release: a table is made before anyone sees it through `larger`.
    table_type* larger = old.larger.load(std::memory_order_acquire);
    if (larger == nullptr) {
      auto fresh = table_type::make(entries);
      if (old.larger.compare_exchange_strong(larger, fresh.get(), std::memory_order_acq_rel)) {
        larger = fresh.release();
      }
    }
    migration(old, larger, hasher).finish();
    Policy::reserve();
    table_type* expected = &old;
    return root_.compare_exchange_strong(expected, larger);
  }

  // A map that only grows retires nothing else, so no later call would come to free a large table.
  static void retire(table_type* old) {
    constexpr std::size_t worth_collecting = std::size_t{32} << 10;
    const std::size_t bytes = old->bytes();
    const bool may_collect = this_retirer_if_any()->deferrals == 0;
    Policy::retire(old, typename table_type::deleter{}, bytes);
    if (may_collect && bytes >= worth_collecting) {
      collect_within(Policy::garbage_domain, 500 * microsecond);
    }
  }

  std::atomic<table_type*> root_;
};

}  // namespace reclaim::detail::hashing
