// A thread's part in retiring and destroying nodes.
#pragma once

#include <reclaim/os/thread_words.hpp>
#include <reclaim/retire/lane.hpp>

namespace reclaim::detail {

// Never freed. When its thread exits, the next new thread adopts it with whatever garbage is left.
struct retirer {
  lane lanes[domain_count];

  // Odd while it runs deleters. It becomes so under the lock of the lane they came from, so whoever
  // has since held that lock can wait for them.
  alignas(cache_line) std::atomic<std::uint64_t> batches{0};
  std::atomic<std::uintptr_t> running_owner{0};  // If the batch is of owned nodes.
  tally retiring_batches;                        // Batches whose deleters retired more.
  // While this is not zero, retiring only records.
  std::uint32_t deferrals = 0;
  // The lane that it looks at next, in case that one's thread is not tending it.
  retirer* neighbour = this;
  unsigned neighbour_lane = 0;
  bool helping = false;

  alignas(cache_line) std::atomic<bool> adopted{true};
  retirer* next = nullptr;

  lane& lane_of(domain d) noexcept { return lanes[index_of(d)]; }
  std::size_t retired_nodes() const noexcept {
    std::size_t sum = 0;
    for (const lane& own : lanes) sum += own.retired_nodes.get();
    return sum;
  }
  bool in_deleter() const noexcept { return batches.load(std::memory_order_relaxed) % 2 != 0; }
};

RECLAIM_INLINE retirer* this_retirer_if_any() noexcept {
  return os::read<os::thread_word::retirer, retirer*>();
}

// Throws `std::bad_alloc`.
retirer& this_retirer();

// The list of them all, through `next`.
retirer* first_retirer() noexcept;

template <class Visit>
void for_each_lane(domain d, Visit visit) {
  for (retirer* each = first_retirer(); each != nullptr; each = each->next) visit(each->lane_of(d));
}

inline constexpr domain all_domains[] = {domain::scan, domain::epoch, domain::hazard};

}  // namespace reclaim::detail
