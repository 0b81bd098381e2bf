// Finding a key in a map's tables, and locking its bucket.
//
// A search takes no lock and writes nothing shared. What it reads from a slot it validates before
// any use, which proves that the words belong to one entry and that its node is not yet retired:
//   - for a slot of the bucket, that the state has not changed;
//   - for an overflow cell, that it is still linked and the bucket has not moved.
// A miss needs no validation, because an entry never changes place within a table. If the search
// did not meet the key, there was a moment during it when the key was absent.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/arch/prefetch_for_write.hpp>
#include <reclaim/arch/select.hpp>
#include <reclaim/containers/hashing/hash_code.hpp>
#include <reclaim/containers/hashing/locked_bucket.hpp>
#include <reclaim/containers/hashing/overflow_walk.hpp>
#include <reclaim/containers/hashing/table.hpp>
#include <reclaim/containers/hashing/table_chain.hpp>
#include <reclaim/os/wait.hpp>
#include <reclaim/policy/brief.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace reclaim::detail::hashing {

template <class Layout, class Policy>
class directory : public table_chain<typename Layout::slot, Policy> {
  using chain = table_chain<typename Layout::slot, Policy>;
  using slot = typename Layout::slot;
  using table_type = table<slot>;
  using cell = overflow_cell<slot>;
  template <class Probe>
  using access = brief_if<Probe::only_our_code, Policy>;
  template <class Probe, class T>
  using local = typename access<Probe>::template local<T>;
  template <class Probe>
  using view = typename Layout::template view<access<Probe>>;

 public:
  using place_type = place<slot>;
  using chain::chain;
  using chain::descend;
  using chain::root;

  // Finds the entry with `hash` that `probe` matches, and returns `conclude(place, view)`, which
  // runs while the table and the entry are still held. The view means nothing unless `place.found`.
  // If the probe runs only our code, so must `conclude`.
  template <bool WillWrite = false, class Probe, class Conclude>
  RECLAIM_ON_STACK auto search(hash_code hash, Probe probe, Conclude conclude) const {
    {
      [[maybe_unused]] const typename access<Probe>::scope in;
      const local<Probe, table_type> first{root()};
      place_type at = enter<WillWrite>(*first, hash);
      view<Probe> seen;
      if (const unsigned candidates = at.home->candidates(at.state, hash); candidates != 0) {
        const auto matches = [&]()
                                 RECLAIM_INLINE_LAMBDA { return probe.surely_matches(seen.get()); };
        if (RECLAIM_LIKELY(try_slot(at, first_of(candidates), seen, matches) == outcome::found))
          return conclude(at, seen);
      } else if (RECLAIM_LIKELY(!at.state.overflows())) {
        return conclude(at, seen);
      }
    }
    return search_rarely(hash, probe, conclude);
  }

  // Returns the value in a slot, and whether it is the key's. It does not branch on the answer, so
  // the processor can run on into the next operation.
  template <class Probe>
  RECLAIM_ON_STACK auto peek(hash_code hash, Probe probe) const {
    using answer = std::pair<decltype(Layout::contents::value_bits), bool>;
    {
      [[maybe_unused]] const typename access<Probe>::scope in;
      const local<Probe, table_type> first{root()};
      const place_type at = enter<false>(*first, hash);
      const unsigned candidates = at.home->candidates(at.state, hash);
      const slot* const candidate = at.slots + first_of(candidates | 1U << bucket_slots);
      view<Probe> seen;
      seen.read(*arch::select(candidates, candidate, &first->blank));
      if (at.unchanged()) [[likely]] {
        const std::uint64_t doubt = arch::select(
            candidates, probe.difference(seen.get(), candidates), at.state.overflow_filter());
        if (doubt == 0) [[likely]]
          return answer(seen.get().value_bits, candidates != 0);
      }
    }
    return search_rarely(hash, probe, [](const place_type& at, const auto& seen) {
      return answer(seen.get().value_bits, at.found != nullptr);
    });
  }

  // Waits for the lock of the key's bucket, and only then searches, so that a writer with a long
  // list to walk is not overtaken for ever. The caller must unlock.
  template <class Probe>
  RECLAIM_NOINLINE RECLAIM_COLD place_type lock_and_search(hash_code hash, Probe probe) {
    place_type at = lock(hash);
    locked_bucket<slot> in_case_of_throw(at);
    const place_type result =
        search_everywhere(hash, probe, [](const place_type& end, const auto&) { return end; });
    in_case_of_throw.release();
    at.found = result.found;
    at.index = result.index;
    return at;
  }

 private:
  // Slots fill from the first, so the early ones are fetched along with the bucket.
  template <bool WillWrite>
  RECLAIM_INLINE static place_type enter(table_type& in, hash_code hash) noexcept {
    const std::size_t index = in.index_of(hash);
    if constexpr (WillWrite) arch::prefetch_for_write(&in.bucket_at(index));
    const auto* const slots = reinterpret_cast<const char*>(in.slots_at(index));
    for (std::size_t at = 0; at < std::min(8 * sizeof(slot), 3 * cache_line); at += cache_line) {
      prefetch(slots + at);
    }
    return place_type::in_bucket(in, index);
  }

  template <class View, class Matches>
  RECLAIM_INLINE static outcome try_slot(place_type& at, unsigned index, View& seen,
                                         const Matches& matches) {
    slot& candidate = at.slots[index];
    seen.read(candidate);
    if (!RECLAIM_LIKELY(at.unchanged())) return outcome::stale;
    if (!RECLAIM_LIKELY(matches())) return outcome::missed;
    at.found = &candidate;
    at.index = index;
    return outcome::found;
  }

  // Being cold, it moves the paths that lead here out of the way, which `[[unlikely]]` does not
  // achieve across a destructor. The search itself is too common to be optimised for size.
  template <class Probe, class Conclude>
  RECLAIM_NOINLINE RECLAIM_COLD auto search_rarely(hash_code hash, Probe probe,
                                                   Conclude conclude) const {
    return search_everywhere(hash, probe, conclude);
  }

  template <class Probe, class Conclude>
  RECLAIM_NOINLINE auto search_everywhere(hash_code hash, Probe probe, Conclude conclude) const {
    [[maybe_unused]] const typename access<Probe>::scope in;
    local<Probe, table_type> holder{root()};
    view<Probe> seen;
    const auto matches = [&]() RECLAIM_INLINE_LAMBDA { return probe.matches(seen.get().key()); };
    for (;;) {
      place_type at = descend(holder, hash);
      outcome result = outcome::missed;
      for (unsigned left = at.home->candidates(at.state, hash);
           left != 0 && result == outcome::missed; left &= left - 1) {
        result = try_slot(at, first_of(left), seen, matches);
      }
      if (result == outcome::missed && at.state.may_lie_elsewhere(hash)) {
        local<Probe, cell> head{at.home->overflow()};
        result = for_each_cell(head, [&](cell& candidate) {
          seen.read(candidate.slot);
          if (!is_live(at, candidate)) return outcome::stale;
          if (!matches()) return outcome::missed;
          at.found = &candidate.slot;
          return outcome::found;
        });
      }
      if (result != outcome::stale) return conclude(at, seen);
    }
  }

  // Waits outside the scope, where it is neither signalled nor in anyone's way.
  place_type lock(hash_code hash) {
    for (backoff patience;; patience.pause()) {
      [[maybe_unused]] const typename Policy::scope in;
      typename Policy::template local<table_type> holder{root()};
      const place_type at = descend(holder, hash);
      if (at.home->try_lock(at.state)) return at;
    }
  }
};

}  // namespace reclaim::detail::hashing
