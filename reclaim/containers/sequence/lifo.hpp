// The stack's store: a Treiber stack whose nodes are arrays, each a small stack behind a turnstile.
//
// A thread may load the top chunk, and act on it after another chunk has buried it. That is
// harmless. Its call takes effect at the last moment at which the chunk was on top, which lies
// within the call, and nobody who comes later sees the chunk until all above it has gone. Calls on
// one chunk keep the order of their claims.
//
// A chunk leaves only when frozen and empty, or with the whole stack; it never comes back.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/sequence/block.hpp>
#include <reclaim/containers/sequence/item.hpp>
#include <reclaim/policy/brief.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <utility>

namespace reclaim::detail {

// Accesses that name no ordering are sequentially consistent, for `sleepers`.
template <class Item, class Policy>
class lifo {
  struct chunk : block<chunk, Item> {
    chunk* below = nullptr;               // Fixed once the chunk is shared.
    std::atomic<bool> overflowed{false};  // A hint for sizing.

    // For the thread that takes the whole stack.
    chunk* next_drained = nullptr;
    std::size_t drained_size = 0;
  };

  enum class top { ready, empty, spent };
  using scope = typename Policy::scope;
  using local = typename Policy::template local<chunk>;
  // For an attempt that does not wait.
  using attempt = brief_if<moves_inertly<Item>, Policy>;
  using attempt_scope = typename attempt::scope;
  using attempt_local = typename attempt::template local<chunk>;

 public:
  using spare = typename chunk::unique;

  // Items on their way to being pushed at once, in chunks that no other thread can reach.
  class batch {
   public:
    batch() = default;
    batch(const batch&) = delete;
    batch& operator=(const batch&) = delete;
    ~batch() { destroy_from(top_); }

    void push(Item&& item) {
      if (!top_ || !top_->has_room(top_->entry.peek(), 1)) {
        chunk* const fresh = chunk::make_after(top_ ? top_->capacity() : 0).release();
        fresh->below = std::exchange(top_, fresh);
        if (!bottom_) bottom_ = fresh;
      }
      top_->push_unshared(item);
      ++size_;
    }

    std::size_t size() const noexcept { return size_; }

   private:
    friend lifo;
    chunk* top_ = nullptr;
    chunk* bottom_ = nullptr;
    std::size_t size_ = 0;
  };

  lifo() : top_(chunk::make_after(0).release()) {}
  lifo(const lifo&) = delete;
  lifo& operator=(const lifo&) = delete;
  ~lifo() {
    destroy_from(top_.load());
    for (spare at(drained_.load()); at;) at.reset(at->next_drained);
  }

  // Moves from `item`, unless it throws.
  RECLAIM_ON_STACK void push(Item& item) {
    {
      [[maybe_unused]] const attempt_scope in;
      const attempt_local highest{top_};
      if (RECLAIM_LIKELY(highest->try_push_at_once(item))) return;
    }
    push_patiently(item);
  }

  void push(batch& items) {
    if (items.size() == 0) return;
    contention turns;
    [[maybe_unused]] const scope in;
    const local highest{top_};
    if (items.top_ == items.bottom_ &&
        highest->try_push(items.top_->slot(0), items.size(), turns)) {
      return;
    }
    std::size_t size = size_up_to(*highest) + items.size();
    for (chunk* at = items.top_; at; at = at->below)
      at->preceding = size -= at->entry.peek().size();
    link(std::exchange(items.top_, nullptr), items.bottom_);
  }

  // False if there is no item. `out` is as for `move_to`.
  RECLAIM_ON_STACK bool pop(auto& out) {
    {
      [[maybe_unused]] const attempt_scope in;
      const attempt_local highest{top_};
      turnstile::state seen{};
      if (RECLAIM_LIKELY(highest->entry.peek_idle(seen)) && RECLAIM_LIKELY(seen.size() != 0) &&
          RECLAIM_LIKELY(try_take(*highest, seen, out)))
        return true;
    }
    std::optional<Item> popped = pop_patiently();
    if (popped) move_to(out, *popped);
    return popped.has_value();
  }

  // Takes all items at one instant, then visits them. If `visit` throws, the rest are destroyed.
  template <class Visit>
  std::size_t drain(bool oldest_first, const Visit& visit) {
    if (empty()) return 0;
    chunk* const first = detach_all(oldest_first);
    std::size_t count = 0;
    {
      const undo always{[&] {
        for (chunk* at = first; at; at = at->next_drained) at->destroy(0, at->drained_size);
        set_aside(first);
      }};
      for (chunk* at = first; at; at = at->next_drained) {
        const std::size_t size = at->drained_size;
        for (std::size_t i = 0; i < size; ++i) visit(*at->slot(oldest_first ? i : size - 1 - i));
        count += size;
      }
    }
    retire_drained();
    return count;
  }

  bool empty() {
    for (contention turns;; unlink_spent()) {
      [[maybe_unused]] const scope in;
      const local highest{top_};
      const top found = look(*highest, highest->entry.enter(turns));
      if (found == top::ready) return false;
      // Only this load of the top is ordered after a sleeper's signing in.
      if (found == top::empty && top_.load() == highest.get()) return true;
    }
  }

  // Off by at most the calls that overlapped the linking of a chunk, or that overlap this one.
  std::size_t size() {
    [[maybe_unused]] const scope in;
    const local highest{top_};
    return size_up_to(*highest);
  }

  // Room for the item that is about to be popped.
  spare make_spare() {
    spare room = chunk::make(1);
    room->preceding = std::max<std::size_t>(size(), 1) - 1;
    return room;
  }

  // Pushes a popped item again, with no allocation.
  void put_back(Item& item, spare room) noexcept {
    room->push_unshared(item);
    chunk* const fresh = room.release();
    link(fresh, fresh);
  }

 private:
  static void destroy_from(chunk* highest) noexcept {
    for (spare at(highest); at; at.reset(at->below)) at->destroy(0, at->entry.peek().size());
  }

  static std::size_t size_up_to(const chunk& at) noexcept {
    return at.preceding + at.entry.peek().size();
  }

  RECLAIM_INLINE static top look(const chunk& highest, turnstile::state seen) noexcept {
    if (seen.size() != 0) return top::ready;
    return highest.below ? top::spent : top::empty;
  }

  RECLAIM_INLINE static bool try_take(chunk& highest, turnstile::state seen, auto& out) noexcept {
    if (!highest.entry.try_claim_pop(seen)) [[unlikely]]
      return false;
    highest.move_out(seen.size(), out);
    highest.entry.finish_pop(seen);
    return true;
  }

  RECLAIM_NOINLINE std::optional<Item> pop_patiently() {
    std::optional<Item> out;
    for (contention turns; try_pop(out, turns) == top::spent;) unlink_spent();
    return out;
  }

  top try_pop(std::optional<Item>& out, contention& turns) {
    [[maybe_unused]] const scope in;
    for (const local highest{top_};; highest->entry.back_off(turns)) {
      const turnstile::state seen = highest->entry.enter(turns);
      const top found = look(*highest, seen);
      if (found != top::ready || try_take(*highest, seen, out)) return found;
    }
  }

  RECLAIM_NOINLINE void push_patiently(Item& item) {
    [[maybe_unused]] const scope in;
    const local highest{top_};
    if (contention turns; highest->try_push(std::addressof(item), 1, turns)) return;
    // A stack that hovers about a chunk's end allocates at each crossing, so that has to be cheap.
    const bool hovering = highest->overflowed.exchange(true, std::memory_order_relaxed);
    spare fresh = chunk::make_after(hovering ? 0 : highest->entry.peek().size());
    fresh->preceding = size_up_to(*highest);
    put_back(item, std::move(fresh));
  }

  // Puts unshared chunks on the stack. The old top is only linked to, so it need not be held.
  void link(chunk* highest, chunk* lowest) noexcept {
    chunk* buried = top_.load();
    do {
      lowest->below = buried;
    } while (!top_.compare_exchange_weak(buried, highest));
  }

  // Takes every chunk and claims its items. Returns the first in the order asked for.
  chunk* detach_all(bool oldest_first) {
    chunk* const highest = top_.exchange(chunk::make_after(0).release());
    chunk* above = nullptr;
    for (chunk* at = highest; at; above = std::exchange(at, at->below)) {
      at->drained_size = at->entry.claim_all();
      at->next_drained = oldest_first ? above : at->below;
    }
    return oldest_first ? above : highest;
  }

  // Retiring any number of chunks can throw. Those that a throw leaves wait for the next drain.
  void set_aside(chunk* first) noexcept {
    chunk* last = first;
    while (last->next_drained) last = last->next_drained;
    chunk* others = drained_.load();
    do {
      last->next_drained = others;
    } while (!drained_.compare_exchange_weak(others, first));
  }

  void retire_drained() {
    chunk* rest = drained_.exchange(nullptr);
    undo keep_rest{[&] { set_aside(rest); }};
    while (rest) {
      Policy::reserve();
      chunk::template retire<Policy>(std::exchange(rest, rest->next_drained));
    }
    keep_rest.dismiss();
  }

  RECLAIM_NOINLINE void unlink_spent() {
    Policy::reserve();
    chunk* spent = nullptr;
    {
      [[maybe_unused]] const scope in;
      const local highest{top_};
      const turnstile::state seen = highest->entry.peek();
      if (look(*highest, seen) != top::spent) return;
      if (!highest->entry.try_freeze(seen)) return;  // Shuts out late pushes.
      spent = highest.get();
      if (!top_.compare_exchange_strong(spent, highest->below)) return;
    }
    chunk::template retire<Policy>(spent);
  }

  std::atomic<chunk*> top_;
  std::atomic<chunk*> drained_{nullptr};  // Emptied by `drain` and not yet retired.
};

}  // namespace reclaim::detail
