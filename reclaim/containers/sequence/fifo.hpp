// The queue's store: a Michael-Scott list whose nodes are arrays, each slot of which is used once.
//
// A push takes effect when it claims a slot, unless it is dropped, or when it links a new segment
// that already holds its item; so one of any threads that push makes progress. A pop takes effect
// when it advances its segment's cursor.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/sequence/block.hpp>
#include <reclaim/containers/sequence/item.hpp>
#include <reclaim/policy/brief.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

namespace reclaim::detail {

// Accesses that name no ordering are sequentially consistent, for `sleepers`.
template <class Item, class Policy>
class fifo {
  enum class front { ready, empty, spent };

  struct segment : block<segment, Item> {
    // The cursor holds the number of items taken and, in its low bits, a number known to be
    // published. Until they meet, consumers stay off the producers' cache line.
    static constexpr std::uint64_t one_taken = std::uint64_t{1} << contention::count_shift;
    static std::size_t taken(std::uint64_t at) noexcept { return at / one_taken; }
    static std::size_t known(std::uint64_t at) noexcept { return at % one_taken; }

    // What lies at `at`, a value of the cursor. Brings its known number up to date if need be.
    front look(std::uint64_t& at, contention& turns) noexcept {
      if (taken(at) < known(at)) return front::ready;
      const turnstile::state published = this->entry.enter(turns);
      at += published.size() - known(at);
      if (taken(at) < published.size()) return front::ready;
      return !this->has_room(published, 1) && next.load() ? front::spent : front::empty;
    }

    // One attempt, with no waiting.
    RECLAIM_INLINE bool try_pop_at_once(auto& out) noexcept {
      const std::uint64_t seen = cursor.load();
      std::uint64_t at = seen;
      if (taken(at) == known(at)) {
        turnstile::state published{};
        if (!RECLAIM_LIKELY(this->entry.peek_idle(published))) return false;
        if (RECLAIM_UNLIKELY(published.size() == taken(at))) return false;
        at += published.size() - known(at);
      }
      return try_take(seen, at, out);
    }

    // `at` is the cursor's value `seen`, with a known number that shows the item to be there.
    RECLAIM_INLINE bool try_take(std::uint64_t seen, std::uint64_t at, auto& out) noexcept {
      // Also passes the published items on to consumers that will trust the known number.
      if (!cursor.compare_exchange_strong(seen, at + one_taken)) [[unlikely]]
        return false;
      this->move_out(taken(at), out);
      prefetch(this->slot(std::min(taken(at) + this->prefetch_distance, known(at) - 1)));
      return true;
    }

    std::atomic<segment*> next{nullptr};  // Set once the segment has no room.
    alignas(cache_line) std::atomic<std::uint64_t> cursor{0};
  };

  using scope = typename Policy::scope;
  using local = typename Policy::template local<segment>;
  // For an attempt that does not wait.
  using attempt = brief_if<moves_inertly<Item>, Policy>;
  using attempt_scope = typename attempt::scope;
  using attempt_local = typename attempt::template local<segment>;

 public:
  using spare = typename segment::unique;

  fifo() : head_(segment::make_after(0).release()), tail_(head_.load()) {}
  fifo(const fifo&) = delete;
  fifo& operator=(const fifo&) = delete;

  ~fifo() {
    for (spare at(head_.load()); at; at.reset(at->next.load())) {
      at->destroy(segment::taken(at->cursor.load()), at->entry.peek().size());
    }
  }

  // Moves from `item`, unless it throws.
  RECLAIM_ON_STACK void push(Item& item) {
    {
      [[maybe_unused]] const attempt_scope in;
      const attempt_local last{tail_};
      if (RECLAIM_LIKELY(last->try_push_at_once(item))) return;
    }
    push_patiently(item);
  }

  // False if there is no item. `out` is as for `move_to`.
  RECLAIM_ON_STACK bool pop(auto& out) {
    {
      [[maybe_unused]] const attempt_scope in;
      const attempt_local first{head_};
      if (RECLAIM_LIKELY(first->try_pop_at_once(out))) return true;
    }
    std::optional<Item> popped = pop_patiently();
    if (popped) move_to(out, *popped);
    return popped.has_value();
  }

  bool empty() {
    for (contention turns;; unlink_spent()) {
      [[maybe_unused]] const scope in;
      const local first{head_};
      std::uint64_t at = first->cursor.load();
      const front found = first->look(at, turns);
      if (found == front::ready) return false;
      // Only this load of the head is ordered after a sleeper's signing in.
      if (found == front::empty && head_.load() == first.get()) return true;
    }
  }

  // Exact when no other call is under way.
  std::size_t size() {
    [[maybe_unused]] const scope in;
    const local first{head_};
    const std::uint64_t popped = position(*first);
    const local last{tail_};
    const auto held =
        static_cast<std::int64_t>(last->preceding + last->entry.peek().size() - popped);
    return held > 0 ? static_cast<std::size_t>(held) : 0;
  }

  // Room for the item that is about to be popped.
  spare make_spare() {
    spare room = segment::make(1);
    [[maybe_unused]] const scope in;
    const local first{head_};
    room->preceding = position(*first);
    return room;
  }

  // Returns a popped item to the front. The old head is only linked to, so it need not be held.
  void put_back(Item& item, spare room) noexcept {
    room->push_unshared(item);
    segment* const fresh = room.release();
    segment* first = head_.load();
    do {
      fresh->next.store(first, std::memory_order_relaxed);
    } while (!head_.compare_exchange_weak(first, fresh));
  }

 private:
  static bool replace(std::atomic<segment*>& link, segment* from, segment* to) noexcept {
    return link.compare_exchange_strong(from, to);
  }

  static std::uint64_t position(const segment& first) noexcept {
    return first.preceding + segment::taken(first.cursor.load());
  }

  RECLAIM_NOINLINE void push_patiently(Item& item) {
    [[maybe_unused]] const scope in;
    local last{tail_};
    for (contention turns; !last->try_push(std::addressof(item), 1, turns); last.load(tail_)) {
      if (try_append(*last, item)) return;
    }
  }

  RECLAIM_NOINLINE std::optional<Item> pop_patiently() {
    std::optional<Item> out;
    for (contention turns; try_pop(out, turns) == front::spent;) unlink_spent();
    return out;
  }

  front try_pop(std::optional<Item>& out, contention& turns) {
    [[maybe_unused]] const scope in;
    for (const local first{head_};; turns.collided_on(first->cursor)) {
      const std::uint64_t seen = first->cursor.load();
      std::uint64_t at = seen;
      const front found = first->look(at, turns);
      if (found != front::ready || first->try_take(seen, at, out)) return found;
    }
  }

  // `last` has no room. Moves the tail past it, whoever's segment comes next.
  bool try_append(segment& last, Item& item) {
    bool appended = false;
    if (!last.next.load()) {
      const std::size_t used = last.entry.peek().size();
      spare fresh = segment::make_after(used);
      fresh->preceding = last.preceding + used;
      fresh->push_unshared(item);
      appended = replace(last.next, nullptr, fresh.get());
      if (appended) {
        static_cast<void>(fresh.release());
      } else {
        fresh->move_back(0, std::addressof(item), 1);
      }
    }
    replace(tail_, &last, last.next.load());
    return appended;
  }

  RECLAIM_NOINLINE void unlink_spent() {
    Policy::reserve();
    segment* spent = nullptr;
    {
      [[maybe_unused]] const scope in;
      const local first{head_};
      std::uint64_t at = first->cursor.load();
      if (contention turns; first->look(at, turns) != front::spent) return;
      spent = first.get();
      segment* const next = spent->next.load();
      replace(tail_, spent, next);  // The tail is a root only if it leaves first.
      if (!replace(head_, spent, next)) return;
    }
    segment::template retire<Policy>(spent);
  }

  // They change once a segment, so they can share a line.
  std::atomic<segment*> head_;
  std::atomic<segment*> tail_;
};

}  // namespace reclaim::detail
