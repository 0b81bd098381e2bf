// The entries that an iterator has read ahead: copies of small ones, pins of the rest.
//
// `put` takes a fixed number of ranks whether or not the leaf has that many, because a loop over
// the real number would be mispredicted at every leaf. What lies past the end is never shown.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/btree/search.hpp>
#include <reclaim/retire/pin_row.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

namespace reclaim::detail::btree {

inline constexpr unsigned batch_capacity = pin_row::capacity;

template <class Layout>
class copied_batch {
  using entry = typename Layout::entry;

 public:
  copied_batch() noexcept {}
  copied_batch(const copied_batch& other) noexcept { *this = other; }
  copied_batch& operator=(const copied_batch& other) noexcept {
    if (this != &other) std::uninitialized_copy_n(other.entries_, other.size_, entries_);
    size_ = other.size_;
    return *this;
  }

  const entry& operator[](std::size_t index) const { return entries_[index]; }

  // Hands over what keeps an entry readable once the batch has been renewed.
  auto take(unsigned index) const {
    return [copy = entries_[index]]() -> const entry& { return copy; };
  }
  void renew() {}

  template <unsigned Count>
  RECLAIM_INLINE void put(unsigned first, auto from) {
    put(entries_ + first, from, std::make_integer_sequence<unsigned, Count>{});
  }
  void truncate(unsigned size) { size_ = size; }

 private:
  template <unsigned... Rank>
  RECLAIM_INLINE static void put(entry* to, auto from, std::integer_sequence<unsigned, Rank...>) {
    (std::construct_at(to + Rank, from.key(Rank), from.value(Rank)), ...);
  }

  unsigned size_ = 0;
  union {
    entry entries_[batch_capacity];
  };
};

template <class Layout>
class pinned_batch {
  using entry = typename Layout::entry;

 public:
  const entry& operator[](std::size_t index) const {
    return *static_cast<const entry*>(pins_[index]);
  }

  auto take(unsigned index) {
    return [held = std::move(*this), index]() -> const entry& { return held[index]; };
  }
  void renew() { pins_.make_own(); }

  // The pins hold if the view is current afterwards.
  template <unsigned Count>
  RECLAIM_INLINE void put(unsigned first, auto from) {
    put(pins_.from(first), from, std::make_integer_sequence<unsigned, Count>{});
    pins_.publish(first + Count);
  }
  void truncate(unsigned size) { pins_.truncate(size); }

 private:
  template <unsigned... Rank>
  RECLAIM_INLINE static void put(pin_row::writer to, auto from,
                                 std::integer_sequence<unsigned, Rank...>) {
    (to.put(prefetched(from.payload(Rank))), ...);
  }

  // The end of the key and the start of the value.
  RECLAIM_INLINE static const entry* prefetched(const entry* found) {
    prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(found) +
                                           sizeof(typename Layout::key)));
    return found;
  }

  pin_row pins_;
};

template <class Layout>
using batch =
    std::conditional_t<Layout::inline_entries, copied_batch<Layout>, pinned_batch<Layout>>;

}  // namespace reclaim::detail::btree
