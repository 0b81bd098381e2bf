#include <reclaim/containers/sequence/turnstile.hpp>
#include <reclaim/os/sanitizers.hpp>
#include <reclaim/os/wait.hpp>

namespace reclaim::detail {
namespace {

// Longer than a page fault or an interrupt, far shorter than a time slice.
constexpr nanoseconds patience = 20 * microsecond;

}  // namespace

turnstile::state turnstile::outwait(contention& turns) noexcept {
  state awaited = peek();
  if (awaited.frozen()) return acquired(settle());
  // Most often its thread is running, and is a cache miss from finishing.
  constexpr int glances = 4;
  state seen = awaited;
  for (int glance = 0; glance < glances && seen.bits == awaited.bits; ++glance) {
    cpu_relax();
    if (peek_idle(seen)) return acquired(seen);
  }
  for (nanoseconds since = os::now();;) {
    back_off(turns);
    if (peek_idle(seen)) return acquired(seen);
    if (seen.frozen()) return acquired(settle());
    if (seen.bits != awaited.bits) {
      awaited = seen;
      since = os::now();
    } else if (os::now() - since > patience && try_freeze(seen)) {
      return acquired(settle());
    }
  }
}

bool turnstile::try_freeze(state seen) noexcept {
  return seen.frozen() ||
         claimed_.compare_exchange_strong(seen.bits, seen.bits | frozen_bit | undecided_bit);
}

// Nothing but the verdict can change an undecided state, and `finished_` can only catch up with it.
turnstile::state turnstile::settle() noexcept {
  state seen = peek();
  if ((seen.bits & undecided_bit) == 0) return seen;

  const auto unfinished_pushes = [&]() -> std::size_t {
    const state finished{finished_.load()};
    return finished.size() < seen.size() ? seen.size() - finished.size() : 0;
  };
  // Pairs with the light barrier in `finish_push`. While the system refuses it, only waiting for
  // the push is safe.
  wait_until(forever, [&] { return unfinished_pushes() == 0 || os::heavy_barrier(); });
  std::uint64_t verdict = seen.bits & ~undecided_bit;
  if (const std::size_t count = unfinished_pushes()) verdict = (verdict - count) | dropped_bit;
  return claimed_.compare_exchange_strong(seen.bits, verdict) ? state{verdict} : seen;
}

// The caller goes on to touch elements on the strength of what this file has loaded.
turnstile::state turnstile::acquired(state seen) const noexcept {
  os::mirror_acquire(&claimed_);
  os::mirror_acquire(&finished_);
  return seen;
}

bool turnstile::was_kept(state claim) noexcept {
  const state verdict = settle();
  const bool concerns_claim = verdict.bits / one_claim == claim.bits / one_claim;
  return !concerns_claim || (verdict.bits & dropped_bit) == 0;
}

std::size_t turnstile::claim_all() noexcept {
  while (!try_freeze(peek())) {
  }
  settle();
  return acquired({claimed_.fetch_and(~size_mask)}).size();
}

}  // namespace reclaim::detail
