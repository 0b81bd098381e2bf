// An iterator takes entries from the tree a batch at a time, as copies or pins, and seeks the next
// batch by the last key of this one. It holds no node between batches, so no update can strand it,
// and its keys always ascend.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/btree/batch.hpp>
#include <reclaim/containers/btree/leaf_walk.hpp>
#include <reclaim/containers/btree/search.hpp>
#include <reclaim/containers/btree/trunk.hpp>
#include <reclaim/policy/brief.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace reclaim::detail::btree {

// With a `Limit` other than `nothing`, it ends before the first key that is not less than one.
template <class Layout, class Limit = nothing>
class iterator {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = typename Layout::entry;
  using difference_type = std::ptrdiff_t;
  using reference = const value_type&;
  using pointer = const value_type*;

  static constexpr unsigned batch_size = batch_capacity - leaf<Layout>::capacity;

  iterator() noexcept {}

  // Starts at the bound with a batch of about `wanted` entries.
  template <bound Bound, class Search>
  iterator(const trunk<Layout>& tree, std::integral_constant<bound, Bound>, const Search& from,
           unsigned wanted, const Limit& limit = {})
      : tree_(&tree), limit_(limit) {
    fill<Bound>(from, wanted);
  }

  RECLAIM_INLINE reference operator*() const { return batch_[at_]; }
  RECLAIM_INLINE pointer operator->() const { return std::addressof(**this); }

  // If this throws, the iterator is left equal to the end.
  RECLAIM_INLINE iterator& operator++() {
    if (++at_ == size_) [[unlikely]]
      refill();
    return *this;
  }
  iterator operator++(int) {
    iterator before = *this;
    ++*this;
    return before;
  }

  RECLAIM_INLINE friend bool operator==(const iterator& left, const iterator& right) {
    if (left.ended() || right.ended()) return left.ended() == right.ended();
    const auto& less = left.tree_->less;
    return !less(left->first, right->first) && !less(right->first, left->first);
  }

 private:
  bool ended() const { return at_ == size_; }

  RECLAIM_NOINLINE void refill() {
    if (!more_) return;
    const auto last = batch_.take(at_ - 1);
    at_ = size_ = 0;
    fill<bound::upper>(tree_->search_for(last().first), batch_size);
  }

  template <bound Bound, class Search>
  RECLAIM_NOINLINE void fill(const Search& from, unsigned wanted) {
    batch_.renew();
    using access = brief_if<Search::only_our_code&& decltype(search_for_limit())::only_our_code,
                            typename Layout::policy>;
    [[maybe_unused]] typename access::scope in;
    unsigned count = 0;
    while (!try_fill<Bound, access>(from, wanted, count) && count == 0) {
    }
    batch_.truncate(size_ = count);
  }

  // False if a node changed on the way. The first `count` entries are good even then.
  template <bound Bound, class Access, class Search>
  RECLAIM_INLINE bool try_fill(const Search& from, unsigned wanted, unsigned& count) {
    constexpr unsigned usual_leaf_size = leaf<Layout>::capacity * 2 / 3;
    leaf_walk<Layout, Access, decltype(search_for_limit())> walk(search_for_limit(),
                                                                 wanted / usual_leaf_size);
    typename Access::template local<node> first, later;
    more_ = true;
    if (!walk.template start<Bound>(*tree_, from, first)) return false;

    const leaf_view<Layout, Access> first_view(first);
    const unsigned begin = from.template rank<Bound>(first_view);
    if (begin == lost || !append(walk, first_view, begin, wanted, count)) return false;
    if (!walk.knows_next() && begin + count == first_view.size()) more_ = false;

    while (more_ && count < wanted && walk.knows_next()) {
      const bool bound_is_ahead = count == 0;
      if (!walk.advance(later) ||
          !append(walk, leaf_view<Layout, Access>(later), 0, wanted, count)) {
        return false;
      }
      // A bound that was found past the end of one leaf is linearizable only if both leaves were as
      // seen at one moment.
      if (bound_is_ahead && !first_view.has_same_keys()) {
        count = 0;
        return false;
      }
    }
    return true;
  }

  // Adds the leaf's entries from `begin` up to the limit, or the first of them if one is wanted.
  template <class Walk, class View>
  RECLAIM_INLINE bool append(const Walk& walk, View view, unsigned begin, unsigned wanted,
                             unsigned& count) {
    const unsigned end = walk.before_limit(view);
    if (end == lost) return false;
    unsigned added = end - std::min(begin, end);
    // An empty leaf's slots hold only stale addresses.
    if (RECLAIM_UNLIKELY(view.size() == 0)) return view.current();
    if (RECLAIM_UNLIKELY(wanted == 1)) {
      batch_.template put<1>(count, view.from(begin));
      added = std::min(added, 1U);
    } else {
      batch_.template put<leaf<Layout>::capacity>(count, view.from(begin));
    }
    if (!RECLAIM_LIKELY(view.current())) return false;
    count += added;
    if (end < view.size() && begin + added >= end) more_ = false;
    return true;
  }

  RECLAIM_INLINE auto search_for_limit() const {
    if constexpr (std::same_as<Limit, nothing>) {
      return search_for_end{};
    } else {
      return tree_->search_for(*limit_);
    }
  }

  unsigned at_ = 0;
  unsigned size_ = 0;  // Of the batch.
  bool more_ = false;  // Whether another batch may follow.
  const trunk<Layout>* tree_ = nullptr;
  std::optional<Limit> limit_;
  batch<Layout> batch_;
};

// The entries from one key up to, and without, another. Each `begin` looks at the map afresh.
template <class Layout, class Low, class High>
class key_range {
 public:
  using iterator = btree::iterator<Layout, High>;

  key_range(const trunk<Layout>& tree, Low low, High high)
      : tree_(&tree), low_(std::move(low)), high_(std::move(high)) {}

  iterator begin() const {
    return {*tree_, std::integral_constant<bound, bound::lower>{}, tree_->search_for(low_),
            iterator::batch_size, high_};
  }
  iterator end() const noexcept { return {}; }

 private:
  const trunk<Layout>* tree_;
  Low low_;
  High high_;
};

}  // namespace reclaim::detail::btree
