#include <reclaim/handshake/round.hpp>
#include <reclaim/handshake/word_buffer.hpp>
#include <reclaim/os/sanitizers.hpp>
#include <reclaim/retire/decide.hpp>
#include <reclaim/retire/pin_slots.hpp>

namespace reclaim::detail {
namespace {

std::optional<std::size_t> add_answers(round_number round, root_set& roots) noexcept {
  std::size_t read = 0;
  bool steady = true;
  bool any_interrupted = false;
  participants.for_each_listed([&](participant& member) {
    constexpr std::size_t words_in_a_miss = 8;
    read += words_in_a_miss;
    if (!steady || round_cleared_by(domain::scan, member) >= round) return;
    // One that has just woken from being skipped has no answer yet.
    // The load of `covered` pairs with `answer_with_snapshot` and `answer_for_parked`.
    steady = member.covered.load() / 2 >= round &&
             read_words(member, [&](const word_buffer& from, std::uintptr_t word) {
               any_interrupted |= from.by_interrupt.load(std::memory_order_relaxed);
               roots.add_conservative(word);
               ++read;
             });
    os::mirror_acquire(&member.version);
  });
  os::mirror_acquire(&participants);
  // An interrupt cannot tell ThreadSanitizer of its release.
  if (any_interrupted && os::races_are_watched()) os::thread_sanitizer.acquire_everything();
  return steady ? std::optional{read} : std::nullopt;
}

}  // namespace

std::optional<std::size_t> gather_roots(domain d, round_number round, root_set& roots) noexcept {
  roots.clear();
  const std::optional<std::size_t> read = d == domain::scan ? add_answers(round, roots) : 0;
  if (!read) return std::nullopt;
  // Pins come second. A node passes from a local to a pin and never back, so if it has left the
  // answer we read, it is in its slot by now.
  const std::size_t slots = add_pins(roots);
  return roots.complete() ? std::optional{*read + slots} : std::nullopt;
}

// Not inlined, so that the batch does not linger in a frame that a snapshot covers.
RECLAIM_NOINLINE amount unlock_and_destroy(retirer& self, lane& source,
                                           std::size_t weight) noexcept {
  retired batch[32];
  const amount taken = source.take(batch, weight);
  if (taken.nodes == 0) {
    source.lock.unlock();
    return {};
  }
  const std::uint64_t before = self.batches.load(std::memory_order_relaxed);
  self.batches.store(before + 1, std::memory_order_release);
  if (batch[0].is_owned()) self.running_owner.store(batch[0].state, std::memory_order_release);
  source.count_freed(taken.nodes, taken.bytes);
  source.lock.unlock();

  const std::size_t retired_before = self.retired_nodes();
  for (retired& entry : std::span{batch, taken.nodes}) {
    entry.destroy(entry.node, entry.state);
    // The address will be used again, and must not then be held by what we leave on the stack.
    static_cast<void* volatile&>(entry.node) = nullptr;
  }
  if (self.retired_nodes() != retired_before) self.retiring_batches.add(1);
  os::mirror_release(&self.batches);
  // Release, here and above: pairs with the waits in collect.cpp and owned_nodes.cpp.
  self.running_owner.store(0, std::memory_order_release);
  self.batches.store(before + 2, std::memory_order_release);
  return taken;
}

}  // namespace reclaim::detail
