// A reader's view of one node, and the search for a key in it.
//
// Whatever has to follow a link can fail, because the node changed meanwhile. The caller then
// starts again from the root.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/btree/node.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <string_view>
#include <utility>

namespace reclaim::detail::btree {

// The rank that a failed search gives. Not an optional, which g++ would pass through memory.
inline constexpr unsigned lost = ~0U;

// How many of a node's sorted heads pass `test`. One round of comparisons picks a quarter and a
// second counts within it. Those of a round run side by side, and no branch can be mispredicted.
template <class View, class Test, unsigned... Within>
RECLAIM_INLINE unsigned count_heads(View view, Test test,
                                    std::integer_sequence<unsigned, Within...>) {
  constexpr unsigned quarter = sizeof...(Within) + 1;
  const unsigned first = quarter * (unsigned{test(view.head(quarter - 1))} +
                                    unsigned{test(view.head(2 * quarter - 1))} +
                                    unsigned{test(view.head(3 * quarter - 1))});
  return std::min(first + (unsigned{test(view.head(first, Within))} + ...), view.size());
}

template <class View, class Test>
RECLAIM_INLINE unsigned count_heads(View view, Test test) {
  return count_heads(view, test, std::make_integer_sequence<unsigned, View::capacity / 4>{});
}

// `Access` supplies the locals: the policy, or its `brief` form.
template <class Layout, class Access = typename Layout::policy>
class inner_view {
 public:
  using holder = typename Access::template local<node>;
  using boxed = typename Layout::separator;
  using box_holder = typename Access::template local<boxed>;
  static constexpr bool may_be_empty = false;
  static constexpr unsigned capacity = inner<Layout>::capacity - 1;

  RECLAIM_INLINE explicit inner_view(const holder& held)
      : held_(&held), node_(static_cast<const inner<Layout>&>(*held)) {}

  unsigned size() const { return node_.size() - 1; }  // In separators.
  static unsigned readable(unsigned rank) { return rank; }
  std::string_view prefix() const { return node_.prefix(); }
  typename Layout::head head(std::size_t rank, std::size_t further = 0) const {
    return node_.heads[rank + further];
  }

  RECLAIM_INLINE bool fetch(unsigned rank, box_holder& into) const {
    return into.follow(*held_, node_.separators[rank], [&] { return current(); });
  }
  RECLAIM_INLINE bool fetch_child(unsigned index, holder& into) const {
    return into.follow(*held_, node_.children[index], [&] { return current(); });
  }
  // From a node on that level. `at` may be the local that holds it.
  RECLAIM_INLINE bool step_down(unsigned index, unsigned level, holder& at) const {
    if (!fetch_child(index, at)) return false;
    leaf<Layout>::prefetch(at.get());
    if (level > 1) inner<Layout>::prefetch_rest(at.get());
    return true;
  }
  static const boxed& key_of(const boxed* separator) { return *separator; }

 private:
  bool current() const { return !node_.state().replaced(); }

  RECLAIM_IN_REGISTER const holder* held_;
  const inner<Layout>& node_;
};

// What is read through the view is right if `current()` holds afterwards. Until then a head may be
// that of another key, though always of one that was in the map.
template <class Layout, class Access>
class leaf_view {
 public:
  using holder = typename Access::template local<node>;
  using boxed = typename Layout::entry;
  using box_holder = typename Access::template local<boxed>;
  static constexpr bool may_be_empty = true;
  static constexpr unsigned capacity = leaf<Layout>::capacity;

  RECLAIM_INLINE explicit leaf_view(const holder& held)
      : held_(&held),
        node_(static_cast<const leaf<Layout>&>(*held)),
        state_(node_.state()),
        order_(node_.order()) {}

  RECLAIM_INLINE bool current() const { return node_.state().same_as(state_); }
  // Stronger: also sees an insert or erase whose writer has yet to unlock.
  bool has_same_keys() const { return node_.order().bits == order_.bits && current(); }

  // A view whose rank 0 is `rank`. Only its entries mean anything.
  RECLAIM_INLINE leaf_view from(unsigned rank) const {
    leaf_view rest = *this;
    rest.order_ = order_.from(rank);
    return rest;
  }

  node_state state() const { return state_; }
  slot_order order() const { return order_; }
  unsigned size() const { return order_.size(); }
  // A rank that is safe to read, in place of one that may be the size.
  static unsigned readable(unsigned rank) { return rank - (rank + 1) / (capacity + 1); }
  std::string_view prefix() const { return node_.prefix(); }
  RECLAIM_INLINE typename Layout::head head(unsigned rank, unsigned further = 0) const {
    return node_.head(slot_order{order_.bits >> (4 * rank)}.slot(further));
  }

  RECLAIM_INLINE typename Layout::payload payload(unsigned rank) const {
    return node_.payload(order_.slot(rank));
  }
  RECLAIM_INLINE typename Layout::key key(unsigned rank) const {
    return from_word<typename Layout::key>(head(rank));
  }
  RECLAIM_INLINE typename Layout::value value(unsigned rank) const {
    return from_word<typename Layout::value>(payload(rank));
  }
  RECLAIM_INLINE bool fetch(unsigned rank, box_holder& into) const {
    return into.follow(*held_, node_.payloads[order_.slot(rank)], [&] { return current(); });
  }
  static const typename Layout::key& key_of(const boxed* entry) { return entry->first; }

 private:
  RECLAIM_IN_REGISTER const holder* held_;
  const leaf<Layout>& node_;
  node_state state_;  // Read before the order.
  slot_order order_;
};

// A lower bound comes after the keys that are less than the probe, an upper one after the equal
// ones too.
enum class bound { lower, upper };

struct position {
  unsigned rank;  // Of the lower bound, or `lost`.
  RECLAIM_IN_REGISTER bool found;
};

template <class Layout, class Probe>
class search {
  using key = typename Layout::key;
  using head = typename Layout::head;
  static constexpr bool by_text = Layout::text_keys && std::same_as<Probe, std::string_view>;
  static constexpr bool by_value = by_text || (Layout::word_keys && std::same_as<Probe, key>);

 public:
  static constexpr bool only_our_code = by_text || (by_value && Layout::built_in_order);

  RECLAIM_INLINE search(const typename Layout::compare& less, const Probe& probe)
      : less_(&less), probe_(probe) {}

  // The number of keys before the bound.
  template <bound Bound, class View>
  RECLAIM_INLINE unsigned rank(View view) const {
    if constexpr (Layout::word_keys) {
      // An empty leaf has no key to show to the comparison.
      if (View::may_be_empty && view.size() == 0) return 0;
      return count_heads(view, [this](head each) { return before<Bound>(from_word<key>(each)); });
    } else if constexpr (by_text) {
      const head own = text::head_of(probe_, view.prefix());
      const bool complete = text::is_complete(own);
      const head limit = own + (Bound == bound::upper && complete);
      const unsigned low = count_heads(view, [limit](head each) { return each < limit; });
      if (!ties(view, low, own) || complete) [[likely]]
        return low;
      return rank_among_ties<Bound>(*this, view, low, own);
    } else {
      return bisect<Bound>(view, 0, view.size());
    }
  }

  template <class View>
  RECLAIM_INLINE position locate(View view) const {
    if constexpr (Layout::word_keys) {
      if (view.size() == 0) return position{0, false};
      const unsigned low = rank<bound::lower>(view);
      const bool reached = before<bound::upper>(view.key(view.readable(low)));
      return position{low, low < view.size() && reached};
    } else if constexpr (by_text) {
      const head own = text::head_of(probe_, view.prefix());
      const unsigned low = count_heads(view, [own](head each) { return each < own; });
      const bool tie = ties(view, low, own);
      if (text::is_complete(own) || !tie) return position{low, tie};
      return locate_among(view, low, end_of_ties(view, low, own));
    } else {
      if (view.size() == 0) return position{0, false};
      return locate_among(view, 0, view.size());
    }
  }

 private:
  template <bound Bound, class Stored>
  RECLAIM_INLINE bool before(const Stored& stored) const {
    if constexpr (by_text) {
      return std::string_view(stored).compare(probe_) < (Bound == bound::upper);
    } else if constexpr (Bound == bound::lower) {
      return (*less_)(stored, probe_);
    } else {
      return !(*less_)(probe_, stored);
    }
  }

  // Negative, zero or positive as `stored` is before, equal to or after the probe.
  RECLAIM_INLINE int order_of(const key& stored) const {
    if constexpr (by_text) {
      return std::string_view(stored).compare(probe_);
    } else {
      return before<bound::lower>(stored) ? -1 : !before<bound::upper>(stored);
    }
  }

  template <class View>
  RECLAIM_INLINE static bool ties(View view, unsigned rank, head own) {
    return view.head(view.readable(rank)) == own && rank < view.size();
  }

  template <class View>
  RECLAIM_INLINE static unsigned end_of_ties(View view, unsigned first, head own) {
    do ++first;
    while (ties(view, first, own));
    return first;
  }

  template <bound Bound, class View>
  RECLAIM_INLINE unsigned bisect(View view, unsigned low, unsigned high) const {
    typename View::box_holder box;
    while (low < high) {
      const unsigned middle = (low + high) / 2;
      if (!view.fetch(middle, box)) return lost;
      if (before<Bound>(View::key_of(box.get()))) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  // Rare, so out of line; and with copies for arguments, so that the caller's stay in registers.
  template <bound Bound, class View>
  RECLAIM_NOINLINE static unsigned rank_among_ties(search self, View view, unsigned first,
                                                   head own) {
    return self.bisect<Bound>(view, first, end_of_ties(view, first, own));
  }

  // Narrows [low, high) to one candidate, and so reads a lone one only once.
  template <class View>
  RECLAIM_INLINE position locate_among(View view, unsigned low, unsigned high) const {
    const unsigned last = high - low == 1 ? low : bisect<bound::lower>(view, low, high - 1);
    typename View::box_holder candidate;
    if (last == lost || !view.fetch(last, candidate)) return {lost, false};
    const int order = order_of(candidate->first);
    return {last + (order < 0), order == 0};
  }

  RECLAIM_IN_REGISTER const typename Layout::compare* less_;
  std::conditional_t<by_value, Probe, const Probe&> probe_;
};

}  // namespace reclaim::detail::btree
