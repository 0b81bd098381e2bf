// Reads a map a few buckets at a time. Between steps it holds entries only, never a table.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/hashing/batch.hpp>
#include <reclaim/containers/hashing/batch_reader.hpp>

#include <cstddef>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>

namespace reclaim::detail::hashing {

template <class Layout, class Policy>
class iterator {
  using entry = typename Layout::entry;
  using shown = typename Layout::shown;
  using chain = table_chain<typename Layout::slot, Policy>;

 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = std::remove_const_t<typename entry::element_type>;
  using difference_type = std::ptrdiff_t;
  using pointer = const value_type*;
  using reference = const value_type&;

  iterator() = default;
  RECLAIM_INLINE explicit iterator(const chain& tables) : walk_(new walk(tables)) { refill(); }

  iterator(const iterator& other) {
    if (other.at_ == nullptr) return;
    walk_ = std::make_unique<walk>(*other.walk_);
    first_ = walk_->entries.data();
    at_ = first_ + (other.at_ - other.first_);
  }
  iterator(iterator&& other) noexcept { swap(other); }
  iterator& operator=(iterator other) noexcept {
    swap(other);
    return *this;
  }

  reference operator*() const noexcept { return at_->get(); }
  pointer operator->() const noexcept { return std::addressof(**this); }

  RECLAIM_INLINE iterator& operator++() {
    if (at_ == first_) [[unlikely]] {
      refill();
    } else {
      --at_;
    }
    return *this;
  }

  // Gives a handle to the entry that it steps over, so `*it++` costs no copy of the batch.
  entry operator++(int) {
    const shown* const here = std::exchange(at_, nullptr);  // As in `refill`.
    entry passed = here->handle();
    at_ = here;
    ++*this;
    return passed;
  }

  bool operator==(const iterator& other) const noexcept {
    if (at_ == nullptr || other.at_ == nullptr) return at_ == other.at_;
    return at_ - first_ == other.at_ - other.first_ && walk_->reader == other.walk_->reader;
  }

 private:
  // On the heap, so that the iterator's own address does not escape and a loop can keep it in
  // registers.
  struct walk {
    explicit walk(const chain& tables) noexcept : reader(tables) {}

    // The last entry of the next batch, or null at the end.
    RECLAIM_NOINLINE const shown* read() {
      entries.clear();
      while (entries.size() == 0 && !reader.finished()) reader.read_on(entries);
      return entries.size() != 0 ? entries.data() + entries.size() - 1 : nullptr;
    }

    batch_reader<Layout, Policy> reader;
    batch<Layout> entries;
  };

  RECLAIM_INLINE void refill() {
    at_ = nullptr;  // A throw leaves the iterator at the end.
    at_ = walk_->read();
    first_ = walk_->entries.data();
  }

  void swap(iterator& other) noexcept {
    std::swap(walk_, other.walk_);
    std::swap(first_, other.first_);
    std::swap(at_, other.at_);
  }

  std::unique_ptr<walk> walk_;
  const shown* first_ = nullptr;
  const shown* at_ = nullptr;  // Runs down the batch to `first_`.
};

}  // namespace reclaim::detail::hashing
