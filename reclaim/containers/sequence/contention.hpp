// Back-off that makes threads take turns.
//
// A cache line that changes cores on every operation is ten times slower than one that stays put.
// So a thread that collides watches the word for a moment. If others are using it flat out, joining
// in would slow everybody, and it stays away for one turn. It then insists, which makes the thread
// that was running collide and give way in its turn. Threads that do other work between operations
// never look that busy, so they lose only the moment.
#pragma once

#include <reclaim/arch/compiler.hpp>

#include <atomic>
#include <cstdint>

namespace reclaim::detail {

// The state of one operation.
class contention {
 public:
  // A contended word counts its operations in the bits from this one up.
  static constexpr unsigned count_shift = 20;

  RECLAIM_API void collided_on(const std::atomic<std::uint64_t>& word) noexcept;

 private:
  unsigned collisions_ = 0;
  unsigned attempts_since_turn_ = 0;  // Zero until this operation has given way.
};

}  // namespace reclaim::detail
