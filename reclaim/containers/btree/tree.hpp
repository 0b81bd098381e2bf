// Reading and changing one key of a B+ tree whose readers never wait.
//
// *Fixed ranges.* A node covers the same range of keys for all of its life: to split or merge is to
// replace (reshape.hpp). So whatever path a reader takes, however stale, ends at a leaf that covers
// its key, and on the way down it checks only what `follow` asks.
//
// *One change a lock.* A leaf changes in place. Its writer fills a slot that is not in use, or
// stores one word of a slot that is, or neither; stores the new order of the slots; and raises the
// version as it unlocks. The leaf is whole after each of those stores, so a reader ignores the
// lock. Only a later holder can reuse a slot, so a reader that finds the version unchanged has
// read a state that the leaf was in. It tries again only if some writer has *finished*.
//
// *Mark, then unlock.* A replaced node is marked after its successor is linked, so a reader that
// sees the mark finds the successor. The successors are born locked, and stay so until every node
// that they replace is marked. Until then whatever the old nodes lead to is either one of them, and
// not retired, or still in the tree. So "not marked" is a true answer to `follow`'s question.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/btree/node.hpp>
#include <reclaim/containers/btree/reshape.hpp>
#include <reclaim/containers/btree/search.hpp>
#include <reclaim/containers/btree/trunk.hpp>
#include <reclaim/os/wait.hpp>
#include <reclaim/policy/brief.hpp>
#include <reclaim/retire/node_cache.hpp>

#include <memory>
#include <tuple>
#include <utility>

namespace reclaim::detail::btree {

// Calls `answer(view, position)`, inside a scope, until it returns true for a leaf that is current.
// The caller must be RECLAIM_ON_STACK or RECLAIM_NOINLINE.
template <bool AnswerIsOurCode = true, class Layout, class Key, class Answer>
RECLAIM_INLINE void read(const trunk<Layout>& tree, const Key& key, const Answer& answer) {
  const auto search = tree.search_for(key);
  using access =
      brief_if<decltype(search)::only_our_code && AnswerIsOurCode, typename Layout::policy>;
  [[maybe_unused]] typename access::scope in;
  typename access::template local<node> at;
  while (true) {
    tree.template descend<access>(search, at);
    const leaf_view<Layout, access> view(at);
    const position where = search.locate(view);
    if (where.rank != lost && answer(view, where) && view.current()) [[likely]]
      return;
  }
}

// What a writer needs of a leaf.
enum class need {
  nothing,
  lock,
  room,     // The lock and a free slot.
  surplus,  // The lock and an entry that may go.
};

// A key's place in its leaf, with the leaf locked if that was needed. There is no scope while it
// lives, and it makes at most one change.
template <class Layout, need IfAbsent, need IfPresent>
class edit {
  using entry = typename Layout::entry;
  using leaf = btree::leaf<Layout>;

 public:
  template <class Key>
  edit(trunk<Layout>& tree, const Key& key) : tree_(tree) {
    const auto search = tree.search_for(key);
    backoff patience;
    while (true) {
      const outcome result = try_open(search);
      if (result == outcome::open) [[likely]]
        return;
      const bool progressed =
          (result == outcome::full && reshape<Layout>::split(tree, search, where_.rank)) ||
          (result == outcome::sparse && reshape<Layout>::refill(tree, search));
      if (!progressed) patience.pause();
    }
  }

  bool found() const { return where_.found; }

  // A reference to the value, or a copy of a small one.
  RECLAIM_INLINE decltype(auto) value() const {
    if constexpr (Layout::inline_entries) {
      return from_word<typename Layout::value>(locked().payload(slot()));
    } else {
      return std::as_const(locked().payload(slot())->second);
    }
  }

  template <class Key, class... Args>
  RECLAIM_INLINE void insert(Key&& key, Args&&... args) {
    const unsigned free = lock_.state.free_slot();
    if constexpr (Layout::inline_entries) {
      const entry made(std::piecewise_construct, std::forward_as_tuple(std::forward<Key>(key)),
                       std::forward_as_tuple(std::forward<Args>(args)...));
      locked().fill(free, to_word(made.first), to_word(made.second));
    } else {
      entry* const made = make_entry(std::forward<Key>(key), std::forward<Args>(args)...);
      locked().fill(free, Layout::head_of(made->first, locked().prefix()), made);
    }
    locked().set_order(order_.with(where_.rank, free));
    lock_.state = lock_.state.with_slot_flipped(free);
    lock_.commit();
  }

  // The entry keeps the key that it has, as in the standard maps.
  template <class Value>
  RECLAIM_INLINE void replace(Value&& value) {
    if constexpr (Layout::inline_entries) {
      locked().set_payload(slot(), to_word(typename Layout::value(std::forward<Value>(value))));
      lock_.commit();
    } else {
      // Before the arguments are moved from, and again as their constructors may have retired.
      Layout::policy::reserve();
      entry* const old = locked().payload(slot());
      std::unique_ptr<entry, node_deleter> made(make_entry(old->first, std::forward<Value>(value)));
      Layout::policy::reserve();
      locked().set_payload(slot(), made.release());
      lock_.commit();
      tree_.retire(old);
    }
  }

  RECLAIM_INLINE void erase() {
    if constexpr (!Layout::inline_entries) Layout::policy::reserve();
    [[maybe_unused]] const auto old = locked().payload(slot());
    locked().set_order(order_.without(where_.rank));
    lock_.state = lock_.state.with_slot_flipped(slot());
    lock_.commit();
    if constexpr (!Layout::inline_entries) tree_.retire(old);
  }

 private:
  enum class outcome { open, busy, full, sparse };

  // Every comparison is made before the lock is taken. Taking it proves that they still hold.
  template <class Search>
  RECLAIM_ON_STACK outcome try_open(const Search& search) {
    using access = brief_if<Search::only_our_code, typename Layout::policy>;
    [[maybe_unused]] typename access::scope in;
    typename access::template local<node> at;
    tree_.template descend<access>(search, at);
    const leaf_view<Layout, access> view(at);
    where_ = search.locate(view);
    if (where_.rank == lost) return outcome::busy;
    order_ = view.order();
    const need wanted = where_.found ? IfPresent : IfAbsent;
    if (wanted == need::nothing) return view.current() ? outcome::open : outcome::busy;
    if (wanted == need::room && is_full<leaf>(view.size())) return outcome::full;
    // Relaxed: a leaf is the root for all of its life or for none, and the lock checks that it
    // lives.
    if (wanted == need::surplus && is_sparse<leaf>(view.size()) &&
        at.get() != tree_.root.load(std::memory_order_relaxed)) {
      return outcome::sparse;
    }
    return lock_.try_lock(*at, view.state()) ? outcome::open : outcome::busy;
  }

  template <class Key, class... Args>
  static entry* make_entry(Key&& key, Args&&... args) {
    return make_node<entry>(std::piecewise_construct, std::forward_as_tuple(std::forward<Key>(key)),
                            std::forward_as_tuple(std::forward<Args>(args)...));
  }

  leaf& locked() const { return lock_.as<leaf>(); }
  unsigned slot() const { return order_.slot(where_.rank); }

  trunk<Layout>& tree_;
  position where_{};
  slot_order order_{};
  node_lock lock_;
};

}  // namespace reclaim::detail::btree
