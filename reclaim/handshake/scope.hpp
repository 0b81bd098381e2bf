// The edges of a scope.
#pragma once

#include <reclaim/handshake/binding.hpp>

namespace reclaim::detail {

// What a scope must remember: its participant, with low bits set if it was opened unbound.
using scope_token = std::uintptr_t;
inline constexpr scope_token unbound_bit = 1;

RECLAIM_COLD RECLAIM_API scope_token enter_unbound(domain d, void* scope);
RECLAIM_COLD RECLAIM_API void leave_unbound(domain d, scope_token token) noexcept;
RECLAIM_COLD RECLAIM_API void answer_on_entry(domain d, participant& self) noexcept;
RECLAIM_COLD RECLAIM_API void answer_on_exit(domain d, participant& self) noexcept;

// The store of `depth` and the load of the poll word are one half of a Dekker pair. The other half,
// with the barrier that serves both, is `settle_laggards` in round.cpp.
RECLAIM_INLINE bool polled(domain d, participant& self) noexcept {
  compiler_fence();
  return (self.gate_of(d).poll.load(std::memory_order_relaxed) & poll::slow_bits) != 0;
}

// Returns the depth outside.
RECLAIM_INLINE std::uint32_t enter(domain d, participant& self) noexcept {
  const std::uint32_t outer = self.depth_of(d).load(std::memory_order_relaxed);
  self.depth_of(d).store(outer + 1, std::memory_order_relaxed);
  if (polled(d, self)) [[unlikely]] {
    compiler_fence();  // Or g++ merges the two tests, and jumps on the usual path.
    if (outer == 0) answer_on_entry(d, self);
  }
  compiler_fence();
  return outer;
}

RECLAIM_INLINE void leave_to(std::uint32_t outer, domain d, participant& self) noexcept {
  // Release: pairs with `settle_laggards`, so that this scope's reads finish before a free.
  self.depth_of(d).store(outer, std::memory_order_release);
  if (polled(d, self)) [[unlikely]] {
    if (outer == 0) answer_on_exit(d, self);
  }
}

RECLAIM_INLINE void leave(domain d, participant& self) noexcept {
  leave_to(self.depth_of(d).load(std::memory_order_relaxed) - 1, d, self);
}

// True if the caller's stores so far will reach whoever next counts it as having answered or skips
// it, whether or not it is in a scope. False if only opening one can make that so.
RECLAIM_INLINE bool awake_and_unpolled(domain d) noexcept {
  const os::thread_words words;
  if (!runs_on_bound_stack(words)) return false;
  const bool quiet = !polled(d, *bound_participant(words));
  compiler_fence();
  return RECLAIM_LIKELY(quiet);
}

template <domain Domain>
class basic_scope {
 public:
  // Throws `std::bad_alloc` if it is the thread's first and there is no memory to attach it.
  RECLAIM_INLINE basic_scope() {
    if (const os::thread_words words; on_bound_stack(this, words)) [[likely]] {
      participant* self = bound_participant(words);
      enter(Domain, *self);
      token_ = reinterpret_cast<scope_token>(self);
    } else {
      token_ = enter_unbound(Domain, this);
    }
  }
  basic_scope(const basic_scope&) = delete;
  basic_scope& operator=(const basic_scope&) = delete;
  RECLAIM_INLINE ~basic_scope() {
    participant* self = bound_participant();
    if (token_ == reinterpret_cast<scope_token>(self)) [[likely]] {
      leave(Domain, *self);
    } else {
      leave_unbound(Domain, token_);
    }
  }

 private:
  scope_token token_;
};

// A scope around a few instructions of our own, as policy/brief.hpp describes. It
// cannot change stack or thread, so it checks for that only once, and can live in registers.
template <domain Domain>
class brief_scope {
 public:
  // Throws as `basic_scope` does.
  RECLAIM_INLINE brief_scope() {
    if (const os::thread_words words; runs_on_bound_stack(words)) [[likely]] {
      participant* self = bound_participant(words);
      outer_ = enter(Domain, *self);
      token_ = reinterpret_cast<scope_token>(self);
    } else {
      token_ = enter_unbound(Domain, reinterpret_cast<void*>(stack_pointer()));
    }
  }
  brief_scope(const brief_scope&) = delete;
  brief_scope& operator=(const brief_scope&) = delete;
  RECLAIM_INLINE ~brief_scope() {
    if ((token_ & unbound_bit) == 0) [[likely]] {
      leave_to(outer_, Domain, *reinterpret_cast<participant*>(token_));
    } else {
      leave_unbound(Domain, token_);
    }
  }

 private:
  RECLAIM_IN_REGISTER scope_token token_;
  std::uint32_t outer_ = 0;
};

}  // namespace reclaim::detail
