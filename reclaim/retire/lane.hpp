// One thread's garbage in one domain.
//
// The thread appends to a chain of bags, with plain stores. Everything after that is done under the
// lane's lock, by any thread, which is how the garbage of an idle or exited one is taken over:
//
//   open --seal--> waiting --decide--> ready --take--> destroyed, outside the lock
//                     ^          |
//                     +-- held <-+
#pragma once

#include <reclaim/os/spin_lock.hpp>
#include <reclaim/retire/bag.hpp>

namespace reclaim::detail {

class root_set;

// A count that one thread at a time changes and any may read.
class tally {
 public:
  RECLAIM_INLINE void add(std::size_t amount) noexcept {
    // Release: pairs with `get`, so that whoever sees a node counted as freed sees its batch.
    value_.store(value_.load(std::memory_order_relaxed) + amount, std::memory_order_release);
  }
  void subtract(std::size_t amount) noexcept { add(0 - amount); }
  std::size_t get() const noexcept { return value_.load(std::memory_order_acquire); }

 private:
  std::atomic<std::size_t> value_{0};
};

struct amount {
  std::size_t nodes = 0;
  std::size_t bytes = 0;
};

class alignas(cache_line) lane {
 public:
  // For the owning thread, without the lock.

  bool has_room() const noexcept { return open_ != nullptr && !open_->is_full(); }
  // True if a whole bag can be had without allocating.
  bool has_reserve() const noexcept { return reserve_ != nullptr; }
  bool make_room() noexcept;
  bool make_reserve() noexcept;

  RECLAIM_INLINE void add(const retired& entry) noexcept {
    retired_nodes.add(1);
    retired_bytes.add(entry.bytes());
    open_->add(entry);
  }

  tally retired_nodes;
  tally retired_bytes;
  // What may be retired before the next step. A collector zeroes it when it goes to sleep.
  std::atomic<std::ptrdiff_t> credit{0};
  std::ptrdiff_t credit_to_tend = 0;  // What may be retired before a step does more than destroy.
  std::size_t weight_at_last_step = 0;
  std::size_t weight_untended = 0;   // Retired since a step last got the lock.
  bool has_waited_for_lock = false;  // In vain, since then.
  std::atomic<nanoseconds> last_step{0};

 private:
  bag* open_ = nullptr;
  bag* reserve_ = nullptr;

 public:
  // For any thread.

  alignas(cache_line) spin_lock lock;
  tally freed_nodes;
  tally freed_bytes;
  tally waiting_weight;  // Sealed and undecided, less what is only there because it was held.

  bool has_garbage() const noexcept {
    const std::size_t freed = freed_nodes.get();  // First, or it could catch up with a stale count.
    return freed != retired_nodes.get();
  }

  // Under the lock.

  enum class sealing {
    full_bags,  // And one bag of held nodes.
    open_bag,   // The open bag too.
    everything  // All held nodes too.
  };
  // Begins a round if there is anything to seal. False if memory ran out and something was left.
  bool seal(sealing what, nanoseconds now) noexcept;
  bool has_full_bag() const noexcept;
  std::size_t unsealed_weight() const noexcept;

  const bag* oldest_waiting() const noexcept { return waiting_.front(); }
  const bag* newest_waiting() const noexcept { return waiting_.back(); }
  // Up to `most` bags of rounds up to `answered`; `roots` is what the answers and pins hold. False
  // if memory ran out.
  bool decide(round_number answered, const root_set& roots, std::size_t most) noexcept;

  // Whether a node that a decision found held has yet to be taken.
  bool has_held() const noexcept;

  const bag* oldest_ready() const noexcept { return ready_.front(); }
  std::size_t ready_weight() const noexcept { return ready_weight_; }  // In whole bags.
  // Moves a batch of ready nodes to `out`, stopping once they weigh `weight`. The caller counts
  // them as freed.
  amount take(std::span<retired> out, std::size_t weight) noexcept;

  // Moves the nodes of `owner` that `pins` does not hold to `out`, whatever their stage. Returns
  // false, with just one more in `single`, if memory ran out.
  bool take_owned(std::uintptr_t owner, const root_set& pins, bag_queue& out,
                  retired& single) noexcept;

  void count_freed(std::size_t nodes, std::size_t bytes) noexcept {
    freed_bytes.add(bytes);
    freed_nodes.add(nodes);
  }

  // The owner may have vanished in the middle of `make_room`.
  void repair_after_fork() noexcept;

  nanoseconds last_seal = 0;
  nanoseconds waiting_since = 0;
  std::size_t decision_cost = 0;  // In words read, the last time.

 private:
  bag* fresh_bag() noexcept;
  void recycle(bag& empty) noexcept;
  bool append(bag_queue& queue, const retired& entry) noexcept;

  std::atomic<bag*> oldest_open_{nullptr};
  std::atomic<bag*> recycled_{nullptr};
  std::size_t sealed_weight_ = 0;
  std::size_t ready_weight_ = 0;
  bag_queue waiting_;
  bag_queue ready_;
  bag_queue held_;
};

}  // namespace reclaim::detail
