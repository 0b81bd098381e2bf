// The words behind pins and hazard pointers. Every decision reads them all, after the answers.
//
// A pointer never moves from one slot to another, since a reader could then miss it in both: a
// moved pin keeps its slot, and a copy shares it. Any thread may release a slot, and slots outlive
// the thread that took them.
#pragma once

#include <reclaim/handshake/slot_table.hpp>
#include <reclaim/os/thread_words.hpp>

#include <atomic>
#include <cstdint>
#include <iterator>

namespace reclaim::detail {

class pin_slot {
 public:
  bool is_free() const noexcept { return word() == 0; }

  // Takes the slot if it is free. A null `node` keeps it taken and holds nothing.
  RECLAIM_INLINE void hold(const volatile void* node) noexcept {
    constexpr std::uintptr_t taken = std::uintptr_t{1} << 63;
    // Release: pairs with `word`, so that reads of the previous node finish before its free.
    word_.store(reinterpret_cast<std::uintptr_t>(node) | taken, std::memory_order_release);
  }

  // Acquire: pairs with `release`.
  bool is_shared() const noexcept { return sharers_.load(std::memory_order_acquire) != 0; }
  void share() noexcept { sharers_.fetch_add(1, std::memory_order_relaxed); }
  // The same for an owner that no other thread can be copying from.
  RECLAIM_INLINE void share_own() noexcept {
    if (is_shared()) return share();
    sharers_.store(1, std::memory_order_relaxed);
  }

  RECLAIM_INLINE void release() noexcept {
    // Acquire and release: each sharer's reads finish before the last one frees the slot.
    if (is_shared()) [[unlikely]] {
      if (sharers_.fetch_sub(1, std::memory_order_acq_rel) != 0) return;
      sharers_.store(0, std::memory_order_relaxed);
    }
    word_.store(0, std::memory_order_release);  // Release: as in `hold`.
  }

  // Acquire: pairs with `hold` and `release`.
  std::uintptr_t word() const noexcept { return word_.load(std::memory_order_acquire); }

 private:
  std::atomic<std::uintptr_t> word_{0};
  std::atomic<std::uintptr_t> sharers_{0};  // Owners beyond the first.
};

struct alignas(cache_line) pin_block : table_slot {
  pin_block* next = nullptr;  // A thread's blocks form a ring.
  // The id of the thread that takes slots from it, or did.
  std::atomic<std::uint64_t> taker{0};
  std::atomic<bool> orphaned{false};
  pin_slot slots[13];

  RECLAIM_INLINE pin_slot* free_slot() noexcept {
    if (RECLAIM_LIKELY(slots[0].is_free())) return slots;
    for (pin_slot* slot = slots + 1; slot != std::end(slots); ++slot)
      if (slot->is_free()) return slot;
    return nullptr;
  }
};

extern slot_table<pin_block> pin_blocks;

RECLAIM_COLD RECLAIM_API pin_slot& find_pin_slot();

// A slot that holds `node`. Throws `std::bad_alloc`.
RECLAIM_INLINE pin_slot& take_pin_slot(const volatile void* node) {
  auto* block = os::read<os::thread_word::pins, pin_block*>();
  pin_slot* slot = RECLAIM_LIKELY(block != nullptr) ? block->free_slot() : nullptr;
  if (slot == nullptr) [[unlikely]]
    slot = &find_pin_slot();
  slot->hold(node);
  return *slot;
}

class root_set;
// Adds what rows and slots hold. Returns how many words it read.
RECLAIM_API std::size_t add_pins(root_set& roots) noexcept;

// Gives back a few of the calling thread's empty blocks, so that cost follows what is live.
void trim_pin_blocks() noexcept;

}  // namespace reclaim::detail
