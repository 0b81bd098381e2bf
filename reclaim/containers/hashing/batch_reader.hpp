// Reads a map's buckets in order, for an iterator. What it reads it validates as a search does.
//
// Buckets only ever split, so a position that once began a bucket always will, and each is read
// once. A position inside a bucket is reached only after that has moved, and so looks overflowed.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/hashing/batch.hpp>
#include <reclaim/containers/hashing/hash_code.hpp>
#include <reclaim/containers/hashing/overflow_walk.hpp>
#include <reclaim/containers/hashing/table_chain.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace reclaim::detail::hashing {

template <class Layout, class Policy>
class batch_reader {
  using slot = typename Layout::slot;
  using table_type = table<slot>;
  using cell = overflow_cell<slot>;

 public:
  explicit batch_reader(const table_chain<slot, Policy>& tables) noexcept : tables_(&tables) {}

  bool finished() const noexcept { return position_ == end_position; }
  bool operator==(const batch_reader&) const = default;

  // Reads whole buckets into `into`, which is empty. It may find none.
  void read_on(batch<Layout>& into) {
    constexpr unsigned most_tries = 16;  // Bounds the time in one scope, in an empty table.
    [[maybe_unused]] const typename Policy::scope in;
    const typename Policy::template local<table_type> root{tables_->root()};
    for (unsigned tries = 0; tries < most_tries && !finished() && has_room(into); ++tries) {
      if (!read_runs(*root, into)) read_bucket(into);
    }
  }

 private:
  // A run's slots have a bit each in one word. They are read in one loop, whose end is mispredicted
  // once and not once for each bucket.
  static constexpr unsigned run_length = 64 / bucket_slots;

  static bool has_room(const batch<Layout>& into) noexcept {
    return into.size() + run_length * bucket_slots <= into.usual_capacity;
  }

  // Reads on for as long as buckets hold all their keys in their slots and stay unchanged. Returns
  // whether it got anywhere.
  RECLAIM_INLINE bool read_runs(table_type& in, batch<Layout>& into) {
    constexpr std::size_t most_buckets = 64;
    const std::size_t first = in.index_of(position_);
    const std::size_t last = std::min(first + most_buckets, in.buckets());
    std::size_t index = first;
    while (index + run_length <= last && has_room(into) &&
           read_run(in, index, into, std::make_integer_sequence<unsigned, run_length>{})) {
      index += run_length;
    }
    if (index != first) position_ = in.position_of(index);
    return index != first;
  }

  // This and `read_bucket` add nothing unless they succeed.
  template <unsigned... Next>
  RECLAIM_INLINE static bool read_run(table_type& in, std::size_t index, batch<Layout>& into,
                                      std::integer_sequence<unsigned, Next...>) {
    const bucket<slot>* const first = &in.bucket_at(index);
    const bucket_state states[]{first[Next].load_state()...};
    if ((states[Next].overflow_filter() | ...) != 0) return false;
    const std::size_t before = into.size();
    into.add(in.slots_at(index),
             ((std::uint64_t{states[Next].used_slots()} << Next * bucket_slots) | ...));
    if (((first[Next].load_state().bits ^ states[Next].bits) | ...) == 0) [[likely]]
      return true;
    into.truncate(before);
    return false;
  }

  RECLAIM_NOINLINE void read_bucket(batch<Layout>& into) {
    typename Policy::template local<table_type> holder{tables_->root()};
    const place<slot> at = tables_->descend(holder, position_);
    const std::size_t before = into.size();
    into.add(at.slots, at.state.used_slots());
    // The head must be of the same moment as the slots, or a key that was erased from a slot and
    // inserted again would be seen twice.
    typename Policy::template local<cell> head{at.home->overflow()};
    const auto add = [&](const cell& next) {
      return into.add(next.slot) && is_live(at, next) ? outcome::missed : outcome::stale;
    };
    if (at.unchanged() && for_each_cell(head, add) != outcome::stale) {
      position_ = at.in->position_of(at.in->index_of(position_) + 1);
    } else {
      into.truncate(before);
    }
  }

  const table_chain<slot, Policy>* tables_;
  std::uint64_t position_ = 0;  // Of the first bucket that has not been read.
};

}  // namespace reclaim::detail::hashing
