// Moving from leaf to leaf within one scope. Leaves have no links between them, so the walk keeps
// its *fork*: the lowest ancestor that had more children to the right.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/btree/node.hpp>
#include <reclaim/containers/btree/search.hpp>
#include <reclaim/containers/btree/trunk.hpp>

#include <algorithm>
#include <atomic>

namespace reclaim::detail::btree {

// Stand in for a search when a walk has no key to start from, or none to stop at.
struct search_for_first {
  static constexpr bool only_our_code = true;
  template <bound, class View>
  static unsigned rank(View) {
    return 0;
  }
};
struct search_for_end {
  static constexpr bool only_our_code = true;
  template <bound, class View>
  static unsigned rank(View view) {
    return view.size();
  }
};

template <class Layout, class Access, class Limit>
class leaf_walk {
 public:
  using holder = typename Access::template local<node>;

  // The caller means to read about `leaves` more leaves after the first, up to the limit.
  RECLAIM_INLINE leaf_walk(const Limit& limit, unsigned leaves) : limit_(limit), leaves_(leaves) {}

  // Leaves `at` on the leaf that has the bound, or on the one just before.
  template <bound Bound, class Search>
  RECLAIM_INLINE bool start(const trunk<Layout>& tree, const Search& search, holder& at) {
    at.load(tree.root);
    return descend<Bound>(search, at, level_of<Layout>(*at));
  }

  // After `start`, false means that the leaf is the last. After `advance` it may also mean that the
  // way on lies through an ancestor that was not kept.
  bool knows_next() const { return index_ < last_index_; }

  RECLAIM_INLINE bool advance(holder& at) {
    const unsigned level = fork().level - 1;
    return inner_view<Layout, Access>(fork_).fetch_child(++index_, at) &&
           (level == 0 || descend<bound::lower>(search_for_first{}, at, level));
  }

  // How many keys of the current leaf come before the limit, or `lost`.
  RECLAIM_INLINE unsigned before_limit(leaf_view<Layout, Access> view) const {
    return index_ < limit_index_ ? view.size() : limit_.template rank<bound::lower>(view);
  }

 private:
  const inner<Layout>& fork() const { return static_cast<const inner<Layout>&>(*fork_); }

  template <bound Bound, class Search>
  RECLAIM_INLINE bool descend(const Search& search, holder& at, unsigned level) {
    for (; level > 0; --level) {
      const inner_view<Layout, Access> view(at);
      const unsigned index = search.template rank<Bound>(view);
      if (index == lost) return false;
      if (index < view.size()) {
        fork_ = at;
        index_ = index;
        last_index_ = view.size();
      }
      if (!view.step_down(index, level, at)) return false;
    }
    return last_index_ == 0 || look_ahead();
  }

  // Finds the limit among the fork's children, and asks for the leaves up to it all at once.
  RECLAIM_INLINE bool look_ahead() {
    limit_index_ = limit_.template rank<bound::lower>(inner_view<Layout, Access>(fork_));
    if (limit_index_ == lost) return false;
    const unsigned last = fork().level == 1 ? std::min(limit_index_, index_ + leaves_) : 0;
    for (unsigned index = index_ + 1; index <= last; ++index) {
      // Relaxed: the address is only a hint.
      leaf<Layout>::prefetch(fork().children[index].load(std::memory_order_relaxed));
    }
    return true;
  }

  Limit limit_;
  unsigned leaves_;
  holder fork_;
  // Children of the fork.
  unsigned index_ = 0;  // The one that has the current leaf.
  unsigned last_index_ = 0;
  unsigned limit_index_ = 0;  // The first that may have keys past the limit.
};

}  // namespace reclaim::detail::btree
