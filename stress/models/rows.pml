/* A node that passes from an iterator's row to a pin: reclaim/retire/pin_row.hpp.
 *
 * The row holds a node that is already retired. Its owner copies the entry, which takes a slot, and
 * moves on. Claim: a decision meets the node in one or the other.
 *
 * Each hand-over here is a release and an acquire, so there are no store buffers.
 */
bool in_row = true, in_slot, freed;

active proctype iterator() {
  in_slot = true;
  in_row = false;
  assert(!freed);
  in_slot = false
}

active proctype decider() {
  bool held;
  held = held || in_row;
  held = held || in_slot;
  freed = !held
}
