// Many pins that are made and dropped together, for an iterator that reads ahead. Each costs one
// store, and dropping them all costs one.
//
// A row is filled as hazard pointers are, under any policy: inside a scope, `put` the nodes, call
// `publish`, and then check that they are still linked. A node may pass from a row to a pin's slot
// and never back, since `add_pins` reads the rows first.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/handshake/slot_table.hpp>
#include <reclaim/os/barrier.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace reclaim::detail {

// Copies share their pins, and so none of them may be changed.
class pin_row {
 public:
  static constexpr unsigned capacity = 128;

  // Stores to `size` and `nodes` release, and pair with the acquire loads in `for_each`: reads of
  // the nodes that they drop finish before a free.
  struct alignas(cache_line) record : table_slot {
    std::atomic<std::uint64_t> taker{0};  // The id of the thread that made the row.
    std::atomic<std::size_t> sharers{0};  // Owners beyond the first.
    std::atomic<unsigned> size{0};
    std::atomic<const void*> nodes[capacity]{};

    template <class Visit>
    void for_each(Visit visit) const {
      for (unsigned index = 0, end = size.load(std::memory_order_acquire); index < end; ++index)
        visit(reinterpret_cast<std::uintptr_t>(nodes[index].load(std::memory_order_acquire)));
    }
  };

  pin_row() noexcept = default;
  pin_row(const pin_row& other) noexcept : record_(other.record_) {
    if (record_ != nullptr) record_->sharers.fetch_add(1, std::memory_order_relaxed);
  }
  pin_row(pin_row&& other) noexcept : record_(std::exchange(other.record_, nullptr)) {}
  pin_row& operator=(pin_row other) noexcept {
    std::swap(record_, other.record_);
    return *this;
  }
  ~pin_row() {
    if (record_ != nullptr) release(record_);
  }

  // Makes it a row that may be changed, which may still hold what it did. Throws `std::bad_alloc`.
  RECLAIM_INLINE void make_own() {
    if (record_ == nullptr || is_shared(*record_)) *this = pin_row(take_record());
  }

  // Relaxed: an owner wrote it, or was handed the row.
  const void* operator[](std::size_t index) const noexcept {
    return record_->nodes[index].load(std::memory_order_relaxed);
  }

  // Sets one pin after another.
  class writer {
   public:
    RECLAIM_INLINE void put(const void* node) noexcept {
      (next_++)->store(node, std::memory_order_release);
    }

   private:
    friend pin_row;
    explicit writer(std::atomic<const void*>* first) noexcept : next_(first) {}
    std::atomic<const void*>* next_;
  };
  RECLAIM_INLINE writer from(std::size_t first) noexcept { return writer(record_->nodes + first); }

  // Pairs with the heavy barrier in `survey`: it sees the first `size` pins, or the caller's check
  // sees the unlink.
  RECLAIM_INLINE void publish(std::size_t size) noexcept {
    truncate(size);
    os::light_barrier();
  }

  // Drops all pins but the first `size`.
  RECLAIM_INLINE void truncate(std::size_t size) noexcept {
    record_->size.store(static_cast<unsigned>(size), std::memory_order_release);
  }

 private:
  explicit pin_row(record* taken) noexcept : record_(taken) {}

  // Acquire: pairs with `release`.
  static bool is_shared(const record& row) noexcept {
    return row.sharers.load(std::memory_order_acquire) != 0;
  }

  // In the header, so that ThreadSanitizer sees it even if the library was built without.
  RECLAIM_NOINLINE static void release(record* row) noexcept {
    if (is_shared(*row)) {
      // Acquire and release: every sharer's reads finish before the last one drops the pins.
      if (row->sharers.fetch_sub(1, std::memory_order_acq_rel) != 0) return;
      row->sharers.store(0, std::memory_order_relaxed);
    }
    row->size.store(0, std::memory_order_release);
    recycle(*row);
  }

  RECLAIM_API static record* take_record();
  RECLAIM_API static void recycle(record& empty) noexcept;

  record* record_ = nullptr;
};

extern slot_table<pin_row::record> pin_rows;

class root_set;
// Returns how many words it read.
std::size_t add_pin_rows(root_set& roots) noexcept;

}  // namespace reclaim::detail
