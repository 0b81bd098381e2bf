// Finds the participant that a scope or local belongs to.
//
// A thread is *bound* to the participant it last ran, and keeps the range of stack in which that
// participant's scopes and locals have been seen. One range check therefore catches all that is
// unusual: first use, a fiber switch, a parked thread, a deeper frame, an object on the heap.
#pragma once

#include <reclaim/handshake/participant.hpp>
#include <reclaim/handshake/snapshot.hpp>
#include <reclaim/os/thread_words.hpp>

namespace reclaim::detail {

RECLAIM_INLINE bool on_bound_stack(const volatile void* object,
                                   os::thread_words words = {}) noexcept {
  const auto address = reinterpret_cast<std::uintptr_t>(object);
  return RECLAIM_LIKELY(address - os::read<os::thread_word::bound_low>(words) <
                        os::read<os::thread_word::bound_size>(words));
}

// Whether the caller is running on the bound stack.
RECLAIM_INLINE bool runs_on_bound_stack(os::thread_words words = {}) noexcept {
  return on_bound_stack(reinterpret_cast<void*>(stack_pointer()), words);
}

RECLAIM_INLINE participant* bound_participant(os::thread_words words = {}) noexcept {
  return os::read<os::thread_word::participant, participant*>(words);
}

// The participant whose stamp a local goes by. If no snapshot would see the local, the scope it is
// in stops giving snapshots.
RECLAIM_COLD RECLAIM_API participant* place_local(void* local) noexcept;

// The participant for the stack that holds `address`, of those `thread` can be running; or null.
participant* participant_at(thread_record& thread, std::uintptr_t address) noexcept;
// The one that is running this call; null on an unknown stack or an unattached thread.
participant* running_participant() noexcept;

// Binds the calling thread to `running`, its running participant, and returns whether `object` is
// on that stack.
bool bind(thread_record& self, participant& running, const volatile void* object) noexcept;
// Makes the calling thread's next scope take the slow path.
void unbind() noexcept;
// The same for whichever thread ran `moved` last.
void unbind_carrier(participant& moved) noexcept;
// `self`, the running participant, has just parked: its next scope must take the slow path,
// whichever thread that is on.
void unbind_parked(participant& self) noexcept;

// The view of `thread`, which stands still at `at`, on whichever stack that is.
snapshot snapshot_of(thread_record& thread, const arch::context& at) noexcept;

}  // namespace reclaim::detail
