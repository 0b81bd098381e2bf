// Reading a bucket's overflow list beside its writers.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/hashing/table.hpp>

namespace reclaim::detail::hashing {

enum class outcome { found, missed, stale };

// Walks on while `visitor` says missed. Only the erasure of the very cell that it stands on makes
// it start again, so a long list can be read beside busy writers.
template <class Local, class Visitor>
RECLAIM_INLINE outcome for_each_cell(Local& at, Visitor visitor) {
  while (at) {
    auto& current = *at;
    if (const outcome result = visitor(current); result != outcome::missed) return result;
    if (!at.follow(at, current.next, [&] { return current.linked(); })) return outcome::stale;
  }
  return outcome::missed;
}

// A moved bucket keeps its cells, but their nodes may since have been erased from the new table.
template <class Slot>
bool is_live(const place<Slot>& at, const overflow_cell<Slot>& read) {
  return read.linked() && !at.home->load_state().moved();
}

}  // namespace reclaim::detail::hashing
