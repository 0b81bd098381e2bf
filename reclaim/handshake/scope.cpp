#include <reclaim/handshake/answer.hpp>
#include <reclaim/handshake/interrupts.hpp>
#include <reclaim/handshake/scope.hpp>
#include <reclaim/handshake/thread_record.hpp>
#include <reclaim/os/barrier.hpp>
#include <reclaim/os/failure.hpp>
#include <reclaim/os/sanitizers.hpp>
#include <reclaim/os/thread.hpp>

#include <utility>

namespace reclaim::detail {
namespace {

constexpr scope_token unparked_bit = 2;
constexpr scope_token left_guard_bit = 4;

participant& take_stray(thread_record& self) {
  participant* stray = std::exchange(self.spare, nullptr);
  if (stray == nullptr) stray = acquire_participant(stack_kind::stray, {});
  if (stray == nullptr) throw_bad_alloc();
  stray->carrier.store(&self, std::memory_order_relaxed);
  return *stray;
}

void return_stray(participant& stray) noexcept {
  thread_record* self = this_thread_if_attached();
  if (self != nullptr && self->spare == nullptr) {
    self->spare = &stray;
  } else {
    release_participant(stray);
  }
}

// Without a process-wide barrier this fence is our half of the Dekker pair in `polled`.
std::uint64_t read_poll_word(gate& edge) noexcept {
  os::light_barrier();
  return edge.poll.load();
}

}  // namespace

scope_token enter_unbound(domain d, void* scope) {
  thread_record& self = attached_thread();
  participant* running = running_participant();
  scope_token flags = unbound_bit | (leave_guard(self) ? left_guard_bit : 0);
  if (running != nullptr && bind(self, *running, scope)) {
    // A callback under `parked` runs below the frames that were saved.
    if (running->is_parked()) {
      unpark(*running);
      flags |= unparked_bit;
    }
    recall_dodge(self, *running);
    if (d == domain::scan) accept_interrupts(self);
  } else {
    unbind();
    running = &take_stray(self);
  }
  enter(d, *running);
  return reinterpret_cast<scope_token>(running) | flags;
}

void leave_unbound(domain d, scope_token token) noexcept {
  participant& owner = *reinterpret_cast<participant*>(token & ~(alignof(participant) - 1));
  const stack_kind kind = owner.kind.load(std::memory_order_relaxed);
  const thread_record* self = this_thread_if_attached();
  if (kind == stack_kind::thread && (self == nullptr || self->own != &owner))
    fail(
        "a scope ended on another thread than the one whose stack it is on; "
        "a scope must not span a co_await (hold a pin instead)");
  os::mirror_release(&owner.depth_of(d));
  leave(d, owner);
  if (kind == stack_kind::stray) return_stray(owner);
  if ((token & unparked_bit) != 0) park_here(owner);
  if ((token & left_guard_bit) != 0) return_to_guard();
}

void answer_on_entry(domain d, participant& self) noexcept {
  gate& edge = self.gate_of(d);
  if (poll::state_of(read_poll_word(edge)) == poll::clear) return;
  if (poll::state_of(edge.poll.fetch_and(~poll::state_bits)) == poll::skipped) self.enlist();
  // Pairs with the fence in `begin_round`: either that requester sees us awake, or this scope sees
  // its unlinks.
  os::full_fence();
  answer_nothing(d, self);
  thread_record* thread = this_thread_if_attached();
  if (d != domain::scan || thread == nullptr) return;
  accept_interrupts(*thread);
  keep_polling_if_signalled(*thread, self);
}

void answer_on_exit(domain d, participant& self) noexcept {
  gate& edge = self.gate_of(d);
  if (poll::state_of(read_poll_word(edge)) == poll::clear) return;
  take_request(edge);
  answer_nothing(d, self);
  if (d == domain::scan) dodge_interrupt();
}

}  // namespace reclaim::detail
