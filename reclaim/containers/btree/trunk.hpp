// The part of the tree that lies in the map itself: the root's link, and the way down from it.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/btree/node.hpp>
#include <reclaim/containers/btree/search.hpp>
#include <reclaim/policy/owner.hpp>
#include <reclaim/retire/node_cache.hpp>

#include <atomic>
#include <type_traits>
#include <utility>

namespace reclaim::detail::btree {

template <class Layout>
class trunk {
 public:
  using holder = typename Layout::template local<node>;

  explicit trunk(typename Layout::compare order)
      : less(std::move(order)), root(leaf<Layout>::make({}, 0U).release()) {}
  trunk(const trunk&) = delete;
  trunk& operator=(const trunk&) = delete;

  ~trunk() {
    auto last = owner_.close();
    destroy(root.load(std::memory_order_relaxed), last);
  }

  template <class Key>
  RECLAIM_INLINE auto search_for(const Key& key) const {
    return search<Layout, std::remove_cvref_t<decltype(Layout::probe(key))>>(less,
                                                                             Layout::probe(key));
  }

  // Leaves `at` on the leaf whose range has the key.
  template <class Access, class Search>
  RECLAIM_INLINE void descend(const Search& search,
                              typename Access::template local<node>& at) const {
    while (!try_descend<Access>(search, at)) {
    }
  }

  // For an entry or a separator. No lock may be held, and room must have been reserved.
  template <class Box>
  RECLAIM_INLINE void retire(Box* box) {
    if constexpr (std::is_trivially_destructible_v<Box>) {
      Layout::policy::retire(box, node_deleter{}, sizeof(Box));
    } else {
      owner_.retire(box, node_deleter{}, sizeof(Box));
    }
  }

  [[no_unique_address]] typename Layout::compare less;
  std::atomic<node*> root;
  node above_root{node_state::of_inner()};  // Its lock guards `root`.

 private:
  template <class Access, class Search>
  RECLAIM_INLINE bool try_descend(const Search& search,
                                  typename Access::template local<node>& at) const {
    at.load(root);
    for (unsigned level = level_of<Layout>(*at); level > 0; --level) {
      const inner_view<Layout, Access> view(at);
      const unsigned index = search.template rank<bound::upper>(view);
      if (index == lost || !view.step_down(index, level, at)) [[unlikely]]
        return false;
    }
    return true;
  }

  // No pin ever holds a leaf, an inner node or a separator.
  static void destroy(node* top, auto& last) {
    if (top->is_leaf()) {
      const typename leaf<Layout>::owned dead(static_cast<leaf<Layout>*>(top));
      if constexpr (!Layout::inline_entries) {
        for (unsigned rank = 0; rank < dead->size(); ++rank) {
          last.dispose(dead->payload(dead->order().slot(rank)), node_deleter{},
                       sizeof(typename Layout::entry));
        }
      }
      return;
    }
    const typename inner<Layout>::owned dead(static_cast<inner<Layout>*>(top));
    for (unsigned index = 0; index < dead->size(); ++index) {
      destroy(dead->child(index), last);
      if constexpr (!Layout::word_keys) {
        if (index > 0) node_deleter{}(dead->separator(index - 1));
      }
    }
  }

  owner<typename Layout::policy> owner_;
};

}  // namespace reclaim::detail::btree
