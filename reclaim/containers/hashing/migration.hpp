// Moving the entries of a table to a larger one, a bucket at a time, while both are in use.
//
// A bucket splits into buckets that no other feeds, and nobody looks at those until it forwards. So
// the mover fills them with plain stores, and each key has exactly one home at every moment. If a
// hash or an allocation throws, the bucket is simply not moved yet.
#pragma once

#include <reclaim/containers/hashing/locked_bucket.hpp>
#include <reclaim/containers/hashing/table.hpp>
#include <reclaim/os/wait.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <utility>

namespace reclaim::detail::hashing {

// The caller holds `from`. The larger table needs no holding: it is touched only under the lock of
// a bucket that has not moved, and until then it cannot become the root, let alone be retired.
template <class Slot, class Hasher>
class migration {
 public:
  migration(table<Slot>& from, table<Slot>* to, const Hasher& hasher) noexcept
      : from_(from), to_(to), hasher_(hasher) {}

  // Moves a share of the buckets. Returns false if others have claimed them all.
  bool help() {
    // Relaxed: the claim only divides the work. The locks make it safe.
    if (from_.unclaimed.load(std::memory_order_relaxed) >= from_.buckets()) return false;
    const std::size_t first = from_.unclaimed.fetch_add(share, std::memory_order_relaxed);
    const std::size_t last = std::min(first + share, from_.buckets());
    for (std::size_t index = first; index < last; ++index) {
      if (index + look_ahead < last) prefetch_nodes(index + look_ahead);
      move(index);
    }
    moved_ += std::max(first, last) - first;
    return true;
  }

  // Returns when every bucket has moved, taking over those whose claimant is stalled or threw.
  void finish() {
    while (help()) {
    }
    if (moved_ == from_.buckets()) return;
    for (std::size_t index = 0; index < from_.buckets(); ++index) move(index);
  }

 private:
  static constexpr std::size_t share = 512;
  static constexpr std::size_t look_ahead = 4;

  // A node has its entry's hash. One that has been freed meanwhile is only prefetched.
  void prefetch_nodes([[maybe_unused]] std::size_t index) const noexcept {
    if constexpr (requires(const Slot slot) { slot.held; }) {
      const unsigned slots = from_.bucket_at(index).load_state().used_slots();
      for (unsigned left = slots; left != 0; left &= left - 1)
        prefetch(from_.slots_at(index)[first_of(left)].load().held);
    }
  }

  void move(std::size_t index) {
    auto source = place<Slot>::in_bucket(from_, index);
    for (backoff patience; !source.home->try_lock(source.state);
         source.state = source.home->load_state()) {
      if (source.state.moved()) return;
      patience.pause();
    }
    locked_bucket<Slot> lock(source);

    const std::size_t last = to_->index_of(from_.position_of(index + 1));
    for (std::size_t i = to_->index_of(from_.position_of(index)); i < last; ++i) to_->reset(i);
    from_.for_each_slot(index, [&](const Slot& slot) RECLAIM_INLINE_LAMBDA { copy(slot.load()); });

    lock.release();
    source.home->set_state(bucket_state::forwarding());  // Locked for good.
  }

  template <class Contents>
  RECLAIM_INLINE void copy(const Contents& entry) {
    const hash_code hash = entry.hash(hasher_);
    const auto destination = place<Slot>::in_bucket(*to_, to_->index_of(hash));
    locked_bucket<Slot> unshared(destination);
    unshared.insert(hash, [&] { return entry; });
    destination.home->set_state(unshared.release());
  }

  table<Slot>& from_;
  table<Slot>* to_;
  const Hasher& hasher_;
  std::size_t moved_ = 0;
};

}  // namespace reclaim::detail::hashing
