// An array of slots behind a turnstile: the node of both the queue and the stack.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/arch/prefetch_for_write.hpp>
#include <reclaim/containers/sequence/item.hpp>
#include <reclaim/containers/sequence/turnstile.hpp>
#include <reclaim/retire/node_cache.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <utility>

namespace reclaim::detail {

// `Node` derives from this and adds its links; the slots follow it in memory. A node never destroys
// items: it is retired only when all have been claimed, so no user code waits for a round.
template <class Node, class Item>
class block {
  static constexpr std::size_t smallest_bytes = 256;
  static constexpr std::size_t largest_bytes = std::size_t{16} * 1024;
  static_assert(largest_bytes <= turnstile::max_size);

 public:
  static constexpr std::size_t smallest = std::max<std::size_t>(smallest_bytes / sizeof(Item), 4);
  static constexpr std::size_t largest = largest_bytes / sizeof(Item);
  static constexpr std::size_t prefetch_distance = 8 * cache_line / sizeof(Item);

  struct deleter {
    void operator()(Node* node) const noexcept { free_node(node, node->bytes(), alignment()); }
  };
  using unique = std::unique_ptr<Node, deleter>;

  static unique make(std::size_t capacity) {
    unique node(::new (allocate_node(bytes_for(capacity), alignment())) Node);
    node->capacity_ = capacity;
    return node;
  }

  // A successor for a block of which `used` slots were used. Memory thus follows the traffic even
  // when blocks are frozen early.
  static unique make_after(std::size_t used) {
    return make(std::clamp(2 * used, smallest, largest));
  }

  template <class Policy>
  static void retire(Node* node) {
    Policy::retire(node, deleter{}, node->bytes());
  }

  std::size_t capacity() const noexcept { return capacity_; }

  bool has_room(turnstile::state seen, std::size_t count) const noexcept {
    return !seen.frozen() && seen.size() + count <= capacity_;
  }

  // One attempt, with no waiting. The item stays where it is unless it succeeds.
  RECLAIM_INLINE bool try_push_at_once(Item& item) noexcept {
    turnstile::state seen{};
    return RECLAIM_LIKELY(entry.peek_idle(seen)) && RECLAIM_LIKELY(seen.size() < capacity_) &&
           try_push_after(seen, std::addressof(item), 1);
  }

  // Moves all the items in, or none if they do not fit or the block is frozen.
  bool try_push(Item* items, std::size_t count, contention& turns) noexcept {
    for (;; entry.back_off(turns)) {
      const turnstile::state seen = entry.enter(turns);
      if (!has_room(seen, count)) return false;
      if (try_push_after(seen, items, count)) return true;
    }
  }

  // For a block that no other thread can reach.
  void push_unshared(Item& item) noexcept {
    const std::size_t size = entry.peek().size();
    move_in(size, std::addressof(item), 1);
    entry.preset(size + 1);
  }

  void move_back(std::size_t first, Item* items, std::size_t count) noexcept {
    std::move(slot(first), slot(first + count), items);
    destroy(first, first + count);
  }

  // The caller has claimed the slot.
  template <class Out>
  RECLAIM_INLINE void move_out(std::size_t index, Out& out) noexcept {
    move_to(out, *slot(index));
    std::destroy_at(slot(index));
  }

  void destroy(std::size_t first, std::size_t last) noexcept {
    std::destroy(slot(first), slot(last));
  }

  Item* slot(std::size_t index) noexcept {
    auto* start = reinterpret_cast<std::byte*>(static_cast<Node*>(this));
    return reinterpret_cast<Item*>(start + bytes_for(index));
  }

  turnstile entry;
  std::uint64_t preceding = 0;  // How many items came before slot 0; only `size` needs it.

 private:
  friend Node;
  block() = default;

  static constexpr std::size_t alignment() noexcept {
    return std::max(alignof(Node), alignof(Item));
  }

  static constexpr std::size_t bytes_for(std::size_t slots) noexcept {
    return (sizeof(Node) + alignof(Item) - 1) / alignof(Item) * alignof(Item) +
           slots * sizeof(Item);
  }

  std::size_t bytes() const noexcept { return bytes_for(capacity_); }

  RECLAIM_INLINE bool try_push_after(turnstile::state seen, Item* items,
                                     std::size_t count) noexcept {
    const std::size_t first = seen.size();
    if (!entry.try_claim_push(seen, count)) [[unlikely]]
      return false;
    move_in(first, items, count);
    if (!entry.finish_push(seen)) [[unlikely]] {
      move_back(first, items, count);
      return false;
    }
    // The next claim waits for this push's stores, so a miss on a slot would not be hidden.
    arch::prefetch_for_write(slot(std::min(first + prefetch_distance, capacity_ - 1)));
    return true;
  }

  RECLAIM_INLINE void move_in(std::size_t first, Item* items, std::size_t count) noexcept {
    for (std::size_t i = 0; i < count; ++i) std::construct_at(slot(first + i), std::move(items[i]));
  }

  std::size_t capacity_ = 0;
};

}  // namespace reclaim::detail
