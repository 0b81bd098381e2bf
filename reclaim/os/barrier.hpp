// An asymmetric fence: a light and a heavy barrier together order memory as two full fences do.
#pragma once

#include <reclaim/arch/compiler.hpp>

#include <atomic>

namespace reclaim::detail::os {

// Settled once, on first use. Until then light barriers are full fences, which is always right.
enum class barrier_kind : unsigned char { unsettled, fences, process_wide };
extern RECLAIM_API std::atomic<barrier_kind> barrier_in_use;

// Settles the kind if need be, and returns it. With `probe` false the system is not even asked.
barrier_kind settle_barrier(bool probe = true) noexcept;

RECLAIM_COLD RECLAIM_API void full_fence() noexcept;

RECLAIM_INLINE void light_barrier() noexcept {
  if (barrier_in_use.load(std::memory_order_relaxed) != barrier_kind::process_wide) [[unlikely]]
    full_fence();
  compiler_fence();
}

// False if the system refused, in which case nothing was ordered.
RECLAIM_API bool heavy_barrier() noexcept;

// What each system provides.
bool enable_process_barrier() noexcept;
bool process_barrier() noexcept;

}  // namespace reclaim::detail::os
