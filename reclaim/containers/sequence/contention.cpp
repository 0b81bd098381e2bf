#include <reclaim/containers/sequence/contention.hpp>
#include <reclaim/os/wait.hpp>

#include <algorithm>

namespace reclaim::detail {
namespace {

// So many collisions happen by chance, and trying again costs less than watching would.
constexpr unsigned chance_collisions = 1;
constexpr nanoseconds watch = 300;
constexpr std::uint64_t flat_out_operations = 10;  // While watched.
// Thousands of operations long, so that fewer than one in a thousand sits a turn out.
constexpr nanoseconds turn = 64 * microsecond;
constexpr unsigned insistent_attempts = 16;
constexpr unsigned most_doublings = 6;

void spin_for(nanoseconds duration) noexcept {
  const nanoseconds end = os::now() + duration;
  do {
    cpu_relax();
  } while (os::now() < end);
}

std::uint64_t operations(const std::atomic<std::uint64_t>& word) noexcept {
  return word.load(std::memory_order_relaxed) >> contention::count_shift;
}

}  // namespace

void contention::collided_on(const std::atomic<std::uint64_t>& word) noexcept {
  if (++collisions_ <= chance_collisions) return;
  if (attempts_since_turn_ == 0) {
    const std::uint64_t before = operations(word);
    spin_for(watch);
    if (operations(word) - before < flat_out_operations) return;
    spin_for(turn);
  } else if (attempts_since_turn_ > insistent_attempts) {
    // So many are insisting that they must thin themselves out.
    spin_for(watch << std::min(attempts_since_turn_ - insistent_attempts, most_doublings));
  }
  ++attempts_since_turn_;
}

}  // namespace reclaim::detail
