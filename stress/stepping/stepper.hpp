// Takes a snapshot at each instruction of an operation.
//
// The operation runs once, under the x86 trap flag. At each trap the process forks. In the child
// the thread stays at that instruction while a second thread unlinks, retires and collects; the
// library's own signal takes the snapshot. Then the operation runs on, over whatever was freed.
#pragma once

#include <cstdint>
#include <functional>

namespace reclaim::stress {

struct scenario {
  const char* name;
  // Builds the structure anew, and returns the two parts.
  struct parts {
    std::function<void()> operation;
    std::function<void()> disturbance;
  };
  parts (*prepare)();
  bool opens_scope = true;
};

struct stepping_result {
  long instructions = 0;  // That the operation executed.
  long tried = 0;
  long scanned = 0;     // Tries with a snapshot by interrupt,
  long freeing = 0;     // and those in which blocks were freed behind it, or behind no scope.
  long locked_out = 0;  // Tries in which the disturbance had to wait for the operation.
  long failed = 0;
  std::uintptr_t first_failure = 0;  // An address in the executable's file, for addr2line.
};

struct coverage {
  std::uint64_t repeats;  // Each instruction is tried only the first so many times that it runs,
  std::uint64_t stride;   // and of those tries, one in so many is made.
};

// Works in a process of its own, so it leaves the caller as it was.
stepping_result step_through(const scenario& subject, const coverage& how_much);

}  // namespace reclaim::stress
