// The participant's side of a round: see round.hpp.
#pragma once

#include <reclaim/handshake/participant.hpp>
#include <reclaim/os/interrupt.hpp>

namespace reclaim::detail {

// Clears a pending request, and leaves "skipped" alone. False if there was no request.
bool take_request(gate& edge) noexcept;

// `self` is running and holds nothing: it is outside its scopes, or on the edge of one.
void answer_nothing(domain d, participant& self) noexcept;

// Answers the current round with a snapshot of the caller and all above it, if `self` is in a
// scope that can give one and is not being left alone.
void answer_here(participant& self) noexcept;

// The handler of the round channel.
void answer_interrupt(os::native_thread& thread, const arch::context& at) noexcept;

// Saves a snapshot that requesters may use for any round, until `unpark`. Does nothing if there is
// no scope, or the scope can give no snapshot.
void park(participant& self, const arch::registers& saved) noexcept;
void park_here(participant& self) noexcept;
void unpark(participant& self) noexcept;

// A walk that began at `stamp` cannot go on. If it was itself a restart, the participant is left
// alone for twice as long as last time, so that a walk of any length finishes.
RECLAIM_COLD RECLAIM_API void note_failed_walk(std::uint64_t stamp) noexcept;

}  // namespace reclaim::detail
