// The entries that an iterator has read ahead: what it shows of them, and pins for their nodes.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/hashing/bucket.hpp>
#include <reclaim/retire/pin_row.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace reclaim::detail::hashing {

// What is added counts, and its nodes are held, only if the slots are then found to be unchanged.
// If they are not, the caller must `truncate`.
template <class Layout>
class batch {
  using slot = typename Layout::slot;
  using shown = typename Layout::shown;
  static constexpr bool has_nodes = !Layout::key_in_slot;

 public:
  // Only an overflow list can take it past this, and then it grows.
  static constexpr std::size_t usual_capacity = pin_row::capacity;

  batch() noexcept {}  // Not defaulted, or the entries would be zeroed.
  batch(const batch& other)
      : size_(other.size_),
        pins_(other.pins_),
        later_pins_(other.later_pins_),
        spilt_(other.spilt_) {
    std::uninitialized_copy_n(other.first_, std::min(size_, usual_capacity), first_);
  }
  batch& operator=(const batch&) = delete;

  std::size_t size() const noexcept { return size_; }
  const shown* data() const noexcept { return spilt_.empty() ? first_ : spilt_.data(); }

  void clear() {
    if constexpr (has_nodes) pins_.make_own();
    truncate(0);
  }

  // Adds the slots that have a bit in `used`. They must fit in the usual capacity.
  RECLAIM_INLINE void add(const slot* slots, std::uint64_t used) noexcept {
    shown* next = first_ + size_;
    if constexpr (has_nodes) {
      for (pin_row::writer pins = pins_.from(size_); used != 0; used &= used - 1)
        pins.put((next++)->read(slots[first_of(used)]));
      pins_.publish(next - first_);
    } else {
      for (; used != 0; used &= used - 1) (next++)->read(slots[first_of(used)]);
    }
    size_ = static_cast<std::size_t>(next - first_);
  }

  // Returns false if the slot has another node by the time that the first is pinned.
  bool add(const slot& from) {
    if (size_ == usual_capacity) spilt_ = std::vector<shown>(first_, first_ + size_);
    shown& next = size_ < usual_capacity ? first_[size_] : spilt_.emplace_back();
    if constexpr (has_nodes) {
      const auto* const node = next.read(from);
      const std::size_t index = size_ % usual_capacity;
      if (size_ != 0 && index == 0) later_pins_.emplace_back().make_own();
      pin_row& row = later_pins_.empty() ? pins_ : later_pins_.back();
      row.from(index).put(node);
      row.publish(index + 1);
      if (from.load().held != node) return false;
    } else {
      next.read(from);
    }
    ++size_;
    return true;
  }

  // To at most the usual capacity.
  void truncate(std::size_t size) noexcept {
    size_ = size;
    spilt_.clear();
    later_pins_.clear();
    if constexpr (has_nodes) pins_.truncate(size);
  }

 private:
  std::size_t size_ = 0;
  pin_row pins_;
  std::vector<pin_row> later_pins_;
  std::vector<shown> spilt_;  // All of them, once they outgrow `first_`.
  shown first_[usual_capacity];
};

}  // namespace reclaim::detail::hashing
