/* Scope edges, skipping and pins, with store buffers: reclaim/handshake/{scope,round}.cpp.
 *
 * One participant opens scopes for ever. Two requesters each unlink a node, survey, and free it.
 * Claim: no local or pin ever holds a freed node.
 *
 * Only fences and the barrier drain a buffer. A read-modify-write does not, although on x86 it
 * would, so the fences that only weaker processors need are checked too.
 */
#include "poll_word.h"

#define SURVEYS 2 /* For each requester. */
#define NOTHING 2
#define EVERY_ROUND 255

byte latest_round, depth, answered, listed;
byte slot = NOTHING;
bool unlinked[2], freed[2];

mtype = { DEPTH, ANSWERED, ENLIST, SLOT };
chan stores = [3] of { mtype, byte }; /* The participant's. */
bool unlink_buffered[2];              /* Each requester's. */

#define fence() empty(stores)
#define barrier() empty(stores)

active proctype memory() {
  mtype where;
  byte value;
end:
  do
  :: d_step {
       stores ? where, value;
       if
       :: where == DEPTH -> depth = value
       :: where == ANSWERED -> answered = value
       :: where == ENLIST -> listed++
       :: where == SLOT -> slot = value
       fi;
       where = 0; value = 0
     }
  :: d_step { unlink_buffered[0] -> unlink_buffered[0] = false; unlinked[0] = true }
  :: d_step { unlink_buffered[1] -> unlink_buffered[1] = false; unlinked[1] = true }
  od
}

inline enter() {
  stores ! DEPTH, 1;
  if
  :: state_of(poll) != CLEAR ->
     atomic {
       nfull(stores);
       if
       :: state_of(poll) == SKIPPED -> stores ! ENLIST, 0
       :: else
       fi;
       poll = with_state(poll, CLEAR)
     };
     fence();
     stores ! ANSWERED, latest_round
  :: else
  fi
}

inline leave() {
  stores ! DEPTH, 0;
  if
  :: state_of(poll) != CLEAR -> take_request(); stores ! ANSWERED, latest_round
  :: else
  fi
}

active proctype participant() {
  byte held = NOTHING;
end:
  do
  :: !unlinked[0] -> /* A pin from a root polls, with no scope, and reads the root again. */
     stores ! SLOT, 0;
     if
     :: state_of(poll) == CLEAR ->
        if
        :: !unlinked[0] -> assert(!freed[0])
        :: else
        fi
     :: else
     fi;
     stores ! SLOT, NOTHING
  :: enter();
     if
     :: atomic { !unlinked[0] -> held = 0 }
     :: atomic { !unlinked[1] -> held = 1 }
     :: skip
     fi;
     if
     :: atomic { assert(held == NOTHING || !freed[held]); held = NOTHING };
        leave()
     :: held != NOTHING ->
        stores ! SLOT, held;
        leave();
        atomic { assert(!freed[held]); held = NOTHING };
        stores ! SLOT, NOTHING
     fi
  od
}

#define round_cleared (state_of(poll) == SKIPPED -> EVERY_ROUND : answered)

inline survey(round, done) {
  if
  :: listed == 0 || round_cleared >= round -> done = true
  :: else ->
     atomic { request(); word = poll };
     if
     :: state_of(word) == SKIPPED -> done = true
     :: else ->
        barrier();
        if
        :: depth == 0 ->
           if
           :: atomic { poll == word -> poll = with_state(word, SKIPPED) }; listed--
           :: poll != word
           fi
        :: else
        fi;
        done = round_cleared >= round
     fi;
     word = 0
  fi
}

inline requester(node) {
  byte round, word, surveys;
  bool done;
  unlink_buffered[node] = true;
  !unlink_buffered[node]; /* The fence in begin_round. */
  atomic { latest_round++; round = latest_round };
  do
  :: !done && surveys < SURVEYS -> surveys++; survey(round, done)
  :: else -> break
  od;
  atomic { freed[node] = done && slot != node }
}

active proctype first_requester() { requester(0) }
active proctype second_requester() { requester(1) }
