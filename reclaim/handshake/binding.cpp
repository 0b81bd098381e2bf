#include <reclaim/handshake/binding.hpp>
#include <reclaim/handshake/fiber_directory.hpp>
#include <reclaim/handshake/interrupts.hpp>
#include <reclaim/handshake/round.hpp>
#include <reclaim/handshake/thread_record.hpp>
#include <reclaim/os/sanitizers.hpp>

#include <algorithm>

namespace reclaim::detail {
namespace {

// Stands in where no stack is known. It is never scanned, so its stamp never moves.
constinit participant nobody;

void doubt_scope(participant* holder) noexcept {
  if (holder == nullptr || !holder->in_scope(domain::scan)) return;
  holder->doubted.store(doubt::off_stack_local);
  request(holder->gate_of(domain::scan));  // So that the scope's end clears the doubt.
}

}  // namespace

participant* running_participant() noexcept {
  thread_record* self = this_thread_if_attached();
  return self != nullptr ? participant_at(*self, frame_address()) : fiber_at(frame_address());
}

bool bind(thread_record& self, participant& running, const volatile void* object) noexcept {
  if (running.carrier.load(std::memory_order_relaxed) != &self) {
    unbind_carrier(running);
    running.carrier.store(&self);
  }
  // A fiber that moves without telling AddressSanitizer leaves its locals on the last thread's fake
  // stack, where no snapshot would look.
  void* const fake_stack = os::this_fake_stack();
  if (running.fake_stack != nullptr && running.fake_stack != fake_stack) doubt_scope(&running);
  running.fake_stack = fake_stack;
  const auto address = reinterpret_cast<std::uintptr_t>(object);
  const bool on_stack = running.owns(address);
  if (on_stack) running.low_water = std::min(running.low_water, address);
  os::write(os::thread_word::participant, &running);
  os::write(os::thread_word::bound_low, running.low_water);
  os::write(os::thread_word::bound_size, running.stack_high - running.low_water);
  return on_stack || os::fake_frame_at(running.fake_stack, address).contains(address);
}

void unbind() noexcept {
  os::clear(os::thread_word::bound_size);
  os::clear(os::thread_word::participant);
}

void unbind_carrier(participant& moved) noexcept {
  // The carrier may be bound elsewhere by now, and then merely binds again. It cannot run `moved`
  // again without synchronising with us, so this store needs no ordering of its own.
  if (const thread_visit carrier{moved.carrier.load()})
    carrier->bound_size->store(0, std::memory_order_relaxed);
}

void unbind_parked(participant& self) noexcept {
  // A fiber that has loaded nothing since it came to this thread is still bound on the last one.
  if (self.carrier.load(std::memory_order_relaxed) != this_thread_if_attached())
    unbind_carrier(self);
  unbind();
  dodge_interrupt();
}

snapshot snapshot_of(thread_record& thread, const arch::context& at) noexcept {
  const std::uintptr_t stack_pointer = at.saved->general[arch::registers::stack_pointer];
  const participant* running = at.on_signal_stack ? nullptr : participant_at(thread, stack_pointer);
  if (running == nullptr) return {at, 0, 0};
  return {at, running->stack_low, running->stack_high};
}

participant* place_local(void* local) noexcept {
  thread_record* self = this_thread_if_attached();
  if (self != nullptr) notice_fiber(*self);
  participant* running = running_participant();
  if (running == nullptr || !running->in_scope(domain::scan)) {
    // A scope on an unknown stack holds everything anyway, but the local may be relying on one that
    // the thread opened before it switched here.
    if (self != nullptr) doubt_scope(self->own);
    return running != nullptr ? running : &nobody;
  }
  // Binding would hide a parked participant from its next scope.
  if (running->is_parked()) return running;
  if (self == nullptr || !bind(*self, *running, local)) doubt_scope(running);
  return running;
}

}  // namespace reclaim::detail
