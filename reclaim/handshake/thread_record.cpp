#include <reclaim/handshake/answer.hpp>
#include <reclaim/handshake/binding.hpp>
#include <reclaim/handshake/thread_record.hpp>
#include <reclaim/os/failure.hpp>
#include <reclaim/os/thread.hpp>
#include <reclaim/os/wait.hpp>

#include <utility>

namespace reclaim::detail {

constinit slot_table<thread_record> threads;

namespace {

void forget(thread_record& thread) noexcept {
  for (participant** owned : {&thread.own, &thread.spare})
    if (*owned != nullptr) release_participant(*std::exchange(*owned, nullptr));
  os::close_thread(thread);
  thread.release();
}

void outwait_visitors_and_forget() noexcept {
  thread_record* self = this_thread_if_attached();
  // Acquire: pairs with `~thread_visit`.
  wait_until(forever, [&] { return self->visitors.load(std::memory_order_acquire) == 0; });
  if (self->signalled.load() != 0) os::defer_interrupts(*self, os::channel::round);
  unbind();
  os::clear(os::thread_word::thread);
  forget(*self);
}

void detach() noexcept {
  thread_record* self = this_thread_if_attached();
  if (self == nullptr) return;
  leave_world(*self);
  const bool visited =
      self->visitors.fetch_and(~thread_record::alive) >= thread_record::one_visitor;
  if (!visited || !os::postpone_exit_hook(outwait_visitors_and_forget))
    outwait_visitors_and_forget();
}

thread_record& attach() {
  os::at_thread_exit(detach);
  os::set_interrupt_handler(os::channel::round, answer_interrupt);
  thread_record* self = threads.acquire();
  if (self == nullptr) throw_bad_alloc();
  self->own = acquire_participant(stack_kind::thread, os::this_thread_stack());
  if (self->own == nullptr) {
    self->release();
    throw_bad_alloc();
  }
  os::open_this_thread(*self);
  self->signalled.store(0);
  self->interruptible.store(true);
  self->attention = &os::slot_of(os::thread_word::attention);
  self->bound_size = &os::slot_of(os::thread_word::bound_size);
  os::write(os::thread_word::thread, static_cast<os::native_thread*>(self));
  prepare_for_handshakes(*self);
  self->generation.fetch_add(1);
  // Sequentially consistent: pairs with `thread_visit`, and comes before `enter_world`.
  self->visitors.fetch_or(thread_record::alive);
  enter_world(*self);
  return *self;
}

void forget_vanished_threads() {
  thread_record* self = this_thread_if_attached();
  whole_world.reset();
  threads.for_each([&](thread_record& thread) {
    thread.signalled.store(0);
    thread.requests.reset();
    thread.posture.word.fetch_and(stance::parked);
    thread.posture.requesting = false;
    if (&thread == self) {
      thread.visitors.store(thread_record::alive);
      os::open_this_thread(thread);
      return;
    }
    thread.visitors.store(0);
    // It may have vanished between waking a gate and enlisting it. Too high a count is harmless.
    for (participant* owned : {thread.own, thread.spare})
      for (unsigned i = 0; owned != nullptr && i < gated_domains; ++i) owned->enlist();
    forget(thread);
  });
}
const os::fork_hooks around_fork{nullptr, nullptr, forget_vanished_threads};

}  // namespace

std::uint64_t carrier_id(const participant& member) noexcept {
  const thread_visit carrier{member.carrier.load()};
  return carrier ? carrier->id.load(std::memory_order_relaxed) : 0;
}

thread_record& attached_thread() {
  thread_record* self = this_thread_if_attached();
  return self != nullptr ? *self : attach();
}

}  // namespace reclaim::detail
