#pragma once

#include <reclaim/handshake/participant.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

namespace reclaim::detail {

// A node that is waiting to be destroyed.
struct retired {
  void* node;
  // Null once the entry has been taken out of its bag.
  void (*destroy)(void* node, std::uintptr_t state) noexcept;
  std::uintptr_t state;  // The deleter, or the address of the node's `owner`.
  std::size_t size;      // Its bytes, with the bits below.

  static constexpr std::size_t owned_bit = ~(~std::size_t{0} >> 1);
  static constexpr std::size_t inert_bit = owned_bit >> 1;  // Its deleter only frees memory.
  std::size_t bytes() const noexcept { return size & ~(owned_bit | inert_bit); }
  bool is_owned() const noexcept { return (size & owned_bit) != 0; }

  // An owner's destructor waits for a batch of its nodes, which must therefore not be able to wait
  // for that destructor, or to run it with nodes still to go.
  bool may_share_batch_with(const retired& first) const noexcept {
    if (((size | first.size) & owned_bit) == 0) return true;
    return (size & first.size & inert_bit) != 0 && state == first.state;
  }
};

// What counts against the garbage limit: the nodes, their entries, and what an allocator adds.
constexpr std::size_t weight_of(std::size_t nodes, std::size_t bytes) noexcept {
  constexpr std::size_t allocator_overhead = 16;
  return bytes + nodes * (sizeof(retired) + allocator_overhead);
}

struct bag {
  static constexpr std::uint32_t capacity = 254;

  // Stores to these two release, and pair with the acquire loads in `lane` and `entries`.
  std::atomic<bag*> next{nullptr};
  std::atomic<std::uint32_t> end{0};
  std::uint32_t begin = 0;
  round_number round = 0;
  std::size_t weight = 0;   // Set when sealed.
  bool carried = false;     // Its nodes were held at an earlier decision.
  retired slots[capacity];  // Left uninitialised.

  bool is_full() const noexcept { return end.load(std::memory_order_relaxed) == capacity; }

  RECLAIM_INLINE void add(const retired& entry) noexcept {
    const std::uint32_t at = end.load(std::memory_order_relaxed);
    slots[at] = entry;
    end.store(at + 1, std::memory_order_release);
  }

  std::span<retired> entries() noexcept {
    return {slots + begin, slots + end.load(std::memory_order_acquire)};
  }
};

// First in, first out. For one thread at a time.
class bag_queue {
 public:
  bag* front() const noexcept { return front_; }
  bag* back() const noexcept { return front_ != nullptr ? back_ : nullptr; }
  bool empty() const noexcept { return front_ == nullptr; }

  void push(bag& last) noexcept {
    last.next.store(nullptr, std::memory_order_relaxed);
    if (front_ == nullptr) {
      front_ = &last;
    } else {
      back_->next.store(&last, std::memory_order_relaxed);
    }
    back_ = &last;
  }

  bag& pop() noexcept {
    bag& first = *front_;
    front_ = first.next.load(std::memory_order_relaxed);
    return first;
  }

 private:
  bag* front_ = nullptr;
  bag* back_ = nullptr;
};

}  // namespace reclaim::detail
