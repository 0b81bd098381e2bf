// When to seal, how hard to ask for answers, and when to wait: all in shares of the garbage limit.
#include <reclaim/handshake/round.hpp>
#include <reclaim/os/failure.hpp>
#include <reclaim/retire/decide.hpp>
#include <reclaim/retire/pin_slots.hpp>
#include <reclaim/retire/retire.hpp>
#include <reclaim/retire/settings.hpp>
#include <reclaim/retire/step.hpp>

#include <algorithm>
#include <limits>
#include <utility>

namespace reclaim::detail {
namespace {

constexpr nanoseconds rare_retires = 10 * millisecond;  // Each then takes a step of its own.
constexpr nanoseconds old_garbage = 100 * millisecond;  // Is sealed and chased, however little.
constexpr nanoseconds overdue = 1000 * millisecond;     // Justifies an interrupt, however little.
constexpr nanoseconds longest_wait = 1000 * millisecond;
constexpr std::size_t one_batch = 4096;  // The weight of a few dozen small nodes.

struct pace {
  std::size_t limit = garbage_limit.load(std::memory_order_relaxed);
  bool always_interrupt = always_interrupts.load(std::memory_order_relaxed);

  // Steps are small so that no one `retire` takes much longer than the rest.
  std::ptrdiff_t between_steps() const noexcept { return credit_for(4); }
  std::ptrdiff_t between_tendings() const noexcept { return credit_for(16); }
  std::ptrdiff_t credit_for(std::size_t nodes) const noexcept {
    return static_cast<std::ptrdiff_t>(std::min(limit / 32, nodes * least_charge));
  }
  std::size_t worth_a_round() const noexcept { return limit / 32; }
  std::size_t worth_a_barrier() const noexcept { return limit / 8; }
  std::size_t worth_an_interrupt() const noexcept { return limit / 4; }

  bool round_is_due(domain d, const lane& garbage) const noexcept {
    const std::size_t weight = garbage.unsealed_weight();
    if (d == domain::hazard) return weight >= worth_a_barrier();
    if (d == domain::scan && always_interrupt) return weight >= worth_an_interrupt();
    // With many threads or pins to read, rounds grow, so that the cost for each node does not.
    constexpr std::size_t weight_for_each_word = 32;
    const std::size_t enough =
        std::min(garbage.decision_cost * weight_for_each_word, worth_an_interrupt());
    return weight >= enough && (weight >= worth_a_round() || garbage.has_full_bag());
  }

  effort effort_for(const lane& garbage, nanoseconds now) const noexcept {
    const std::size_t weight = garbage.waiting_weight.get();
    const nanoseconds age = now - garbage.waiting_since;
    if (always_interrupt || weight >= worth_an_interrupt() || age >= overdue)
      return effort::interrupt;
    return weight >= worth_a_barrier() || age >= old_garbage ? effort::chase : effort::ask;
  }
};

// Decides a bounded number of the bags that everyone has answered. The caller holds the lock.
survey_result look_for_answers(domain d, lane& garbage, effort level) noexcept {
  const bag* oldest = garbage.oldest_waiting();
  if (oldest == nullptr) return {.answered = 0, .awake = 0};
  answer_for_caller(d, level);
  const survey_result found = survey(d, oldest->round, level);
  if (found.answered < oldest->round) return found;
  root_set roots;
  if (const auto cost = gather_roots(d, found.answered, roots)) {
    constexpr std::size_t most_bags = 256;
    garbage.decision_cost = *cost;
    garbage.decide(found.answered, roots, most_bags);
  }
  return found;
}

// Returns whether it began a round. The caller holds the lock.
bool tend(domain d, lane& garbage, const pace& rate, nanoseconds now) noexcept {
  const bool old = now - garbage.last_seal >= old_garbage;
  if (!old && !rate.round_is_due(d, garbage)) return false;
  // A new round is not asked about until the next one begins. By then most have answered it for
  // someone else, so each thread answers about once a bag however many others are retiring.
  const bool urgent = old || d == domain::hazard;
  if (!urgent && rate.effort_for(garbage, now) == effort::ask)
    look_for_answers(d, garbage, effort::ask);
  const bool only_full_bags = !old && garbage.has_full_bag();
  garbage.seal(only_full_bags ? lane::sealing::full_bags : lane::sealing::open_bag, now);
  if (const effort level = rate.effort_for(garbage, now); urgent || level != effort::ask)
    look_for_answers(d, garbage, std::max(level, effort::chase));
  return true;
}

// Destroys ready nodes until it has freed `weight`. Releases the lock.
void destroy_some(retirer& self, lane& garbage, std::size_t weight) noexcept {
  for (std::size_t freed = 0;;) {
    const bool more = garbage.oldest_ready() != nullptr;
    const auto [nodes, bytes] = unlock_and_destroy(self, garbage, weight - freed);
    freed += weight_of(nodes, bytes);
    if (!more || freed >= weight || !garbage.lock.try_lock()) return;
  }
}

// Lets the threads that we are waiting for have the processor. The wait is bounded, and is not
// repeated for a thread that outlasts it.
void apply_back_pressure(domain d, retirer& self, lane& own, const pace& rate) noexcept {
  constexpr nanoseconds shortest_wait = 50 * millisecond;
  constexpr nanoseconds time_slice = 8 * millisecond;
  const nanoseconds start = os::now();
  std::size_t awake = 0;
  for (backoff patience; own.waiting_weight.get() > rate.limit; patience.pause()) {
    const nanoseconds bound = shortest_wait + time_slice * static_cast<nanoseconds>(awake);
    const bool late = os::now() - start >= std::min(bound, longest_wait);
    if (own.lock.try_lock()) {
      const survey_result found =
          look_for_answers(d, own, late ? effort::give_up : effort::interrupt);
      destroy_some(self, own, one_batch);
      if (!found.worth_waiting || found.caller_is_stuck || this_retirer_if_any() != &self) return;
      awake = std::max(awake, found.awake);
    }
    if (late || own.waiting_weight.get() <= rate.limit) return;
  }
}

// A helper may be preempted with the lock. What is retired meanwhile is not sealed, so
// back-pressure would never see it. As there, the wait is bounded and is not repeated.
bool lock_own_lane(lane& own, const pace& rate) noexcept {
  return own.lock.try_lock() || (own.weight_untended >= rate.worth_a_barrier() &&
                                 !std::exchange(own.has_waited_for_lock, true) &&
                                 own.lock.lock_by(os::deadline_after(longest_wait)));
}

// Its thread has gone quiet, has exited or runs no deleters.
bool lock_if_neglected(lane& garbage, nanoseconds now) noexcept {
  return now - garbage.last_step.load(std::memory_order_relaxed) >= old_garbage &&
         garbage.has_garbage() && garbage.lock.try_lock();
}

void move_to_next_lane(retirer& self) noexcept {
  if (++self.neighbour_lane < domain_count) return;
  self.neighbour_lane = 0;
  self.neighbour = self.neighbour->next != nullptr ? self.neighbour->next : first_retirer();
}

// Tends one neglected lane, and stays with it for as long as it has nodes ready.
void help_neighbour(retirer& self, const pace& rate, nanoseconds now, int lanes_to_try) noexcept {
  for (; lanes_to_try > 0; --lanes_to_try, move_to_next_lane(self)) {
    lane& garbage = self.neighbour->lanes[self.neighbour_lane];
    if (!lock_if_neglected(garbage, now)) continue;
    tend(all_domains[self.neighbour_lane], garbage, rate, now);
    self.helping = garbage.oldest_ready() != nullptr;
    if (!self.helping) move_to_next_lane(self);
    destroy_some(self, garbage, one_batch);
    return;
  }
  self.helping = false;
}

// Frees half as much again as was retired, and a share of the backlog, which therefore levels off
// however much more the thread's deleters retire. Releases the lock.
void destroy_what_is_owed(retirer& self, lane& own, std::size_t least_share = 0) noexcept {
  constexpr std::size_t backlog_divisor = 1024;
  const std::size_t retired = std::exchange(own.weight_untended, 0);
  own.has_waited_for_lock = false;
  const std::size_t share = std::max(own.ready_weight() / backlog_divisor, least_share);
  destroy_some(self, own, retired + retired / 2 + share);
}

RECLAIM_NOINLINE void tend_and_destroy(domain d, retirer& self, lane& own,
                                       const pace& rate) noexcept {
  const nanoseconds now = os::coarse_now();
  const bool rare = now - own.last_step.load(std::memory_order_relaxed) >= rare_retires;
  own.credit_to_tend = rare ? 0 : rate.between_tendings();
  if (rare) own.credit.store(0, std::memory_order_relaxed);
  own.last_step.store(now, std::memory_order_relaxed);

  bool began_round = false;
  if (lock_own_lane(own, rate)) {
    began_round = tend(d, own, rate, now);
    destroy_what_is_owed(self, own, rare ? one_batch : 0);  // The next step may be long in coming.
  }
  // A deleter may have moved us, as a fiber, to another thread.
  if (this_retirer_if_any() == &self && own.waiting_weight.get() > rate.limit)
    apply_back_pressure(d, self, own, rate);
  if (this_retirer_if_any() != &self) return;
  if (began_round) trim_pin_blocks();
  if (began_round || self.helping) help_neighbour(self, rate, now, rare ? 48 : domain_count);
}

}  // namespace

constinit std::atomic<std::uint32_t> collectors_asleep{0};

bool tend_neglected_lanes(retirer& self) noexcept {
  const pace rate;
  const nanoseconds now = os::coarse_now();
  bool freed = false;
  for (const domain d : all_domains) {
    for_each_lane(d, [&](lane& garbage) {
      if (!lock_if_neglected(garbage, now)) return;
      if (!tend(d, garbage, rate, now)) look_for_answers(d, garbage, rate.effort_for(garbage, now));
      freed = freed || garbage.oldest_ready() != nullptr;
      destroy_some(self, garbage, std::numeric_limits<std::size_t>::max());
    });
  }
  return freed;
}

lane& lane_with_room(domain d) {
  lane& own = this_retirer().lane_of(d);
  if (!own.has_room() && !own.make_room()) throw_bad_alloc();
  return own;
}

void make_reserve(domain d) {
  if (!this_retirer().lane_of(d).make_reserve()) throw_bad_alloc();
}

void step(domain d) noexcept {
  retirer& self = *this_retirer_if_any();
  lane& own = self.lane_of(d);
  const pace rate;
  own.credit_to_tend -= rate.between_steps() - own.credit.load(std::memory_order_relaxed);
  own.credit.store(rate.between_steps(), std::memory_order_relaxed);
  if (collectors_asleep.load(std::memory_order_relaxed) != 0 && collectors_asleep.exchange(0) != 0)
    os::wake_all(collectors_asleep);
  const std::size_t retired = weight_of(own.retired_nodes.get(), own.retired_bytes.get());
  const std::size_t just_retired = retired - std::exchange(own.weight_at_last_step, retired);
  if (self.deferrals != 0 || self.in_deleter()) return;

  own.weight_untended += just_retired;
  if (own.credit_to_tend <= 0) {
    tend_and_destroy(d, self, own, rate);
  } else if (own.lock.try_lock()) {
    destroy_what_is_owed(self, own);
  }
}

}  // namespace reclaim::detail

namespace reclaim {

defer_deleters::defer_deleters() : self_{detail::this_retirer()} { ++self_.deferrals; }
defer_deleters::~defer_deleters() { --self_.deferrals; }

}  // namespace reclaim
