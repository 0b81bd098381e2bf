// The default policy: a thread's registers and stack say what it holds.
#pragma once

#include <reclaim/handshake/answer.hpp>
#include <reclaim/handshake/scope.hpp>
#include <reclaim/policy/policy.hpp>

namespace reclaim {

// Shared nodes are loaded only inside one. It nests, and must not span a `co_await`.
using scope = detail::basic_scope<detail::domain::scan>;

template <class T>
class local;

struct scan : detail::policy_base<scan, detail::domain::scan> {
  using scope = reclaim::scope;
  template <class T>
  using local = reclaim::local<T>;
  static constexpr bool walks_unlinked_nodes = true;
};

template <class T>
using pin = scan::pin<T>;

// Holds one node, on the stack, inside a scope.
//
// The node's address stays in a volatile word of an object whose address has escaped, and a
// compiler fence precedes each overwrite, so no optimiser can hide it or move a use past it.
//
// Why `follow` is safe: each snapshot bumps the participant's stamp, and `load` notes the stamp
// before it reads the root. If it is unchanged once a link has been read, everything the walk has
// reached was retired after the last answer, so it cannot have been freed, and the next snapshot
// will see it.
template <class T>
class local : public detail::loaded_pointer<T, volatile std::uintptr_t> {
 public:
  using element_type = T;

  RECLAIM_INLINE local() noexcept : current_{nullptr}, stamp_{0} {}
  template <link_to<T> Link>
  RECLAIM_INLINE explicit local(const Link& root) noexcept
      : detail::loaded_pointer<T, volatile std::uintptr_t>{detail::unset{}} {
    load(root);
  }
  RECLAIM_INLINE local(const local& other) noexcept : local{} { *this = other; }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it rewrites the same words.
  RECLAIM_INLINE local& operator=(const local& other) noexcept {
    T* const node = other.node_;
    if (!walks_with(other)) [[unlikely]]
      join(other);
    hold(other.word_, node);
    return *this;
  }
  RECLAIM_INLINE ~local() { reset(); }

  template <link_to<T> Link>
  RECLAIM_INLINE void load(const Link& root) noexcept {
    begin_walk();
    this->template set_from<Link>(read(root));
  }

  // For a link of the node that it holds. False, with nothing changed, if the thread has been
  // scanned since the walk began: start again from a root.
  template <link_to<T> Link>
  [[nodiscard]] RECLAIM_INLINE bool follow(const Link& link) noexcept {
    if constexpr (detail::checked) detail::check_in_scope(detail::domain::scan);
    const std::uintptr_t word = read(link);
    if (!is_current()) [[unlikely]] {
      detail::note_failed_walk(stamp_);
      return false;
    }
    this->template set_from<Link>(word);
    return true;
  }

  // For a link of the node that `from` holds. After a scan it goes on if `still_linked()`, which
  // must imply that the link's target was reachable from a root when the link was read.
  template <class U, link_to<T> Link, std::predicate Predicate>
  [[nodiscard]] RECLAIM_INLINE bool follow(const local<U>& from, const Link& link,
                                           Predicate&& still_linked) {
    if constexpr (detail::checked) detail::check_in_scope(detail::domain::scan);
    const std::uintptr_t word = read(link);
    if (!from.is_current()) [[unlikely]]
      return follow_checked(link, still_linked);
    if (!walks_with(from)) [[unlikely]]
      join(from);
    this->template set_from<Link>(word);
    return true;
  }

  template <class U, link_to<T> Link, std::predicate Predicate>
  [[nodiscard]] bool follow(const pin<U>&, const Link& link, Predicate&& still_linked) {
    return follow_checked(link, still_linked);
  }

  // For a node that no other thread can reach yet.
  RECLAIM_INLINE void adopt(T* unpublished) noexcept {
    begin_walk();
    hold(reinterpret_cast<std::uintptr_t>(unpublished), unpublished);
  }

  RECLAIM_INLINE void reset() noexcept { hold(0, nullptr); }

 private:
  template <class>
  friend class local;
  template <class, class>
  friend class basic_pin;

  using stamp_word = std::atomic<std::uint64_t>;
  static constexpr std::uint64_t unplaced = detail::participant::unplaced_mark;

  RECLAIM_INLINE detail::pin_slot* slot_for_pin() const {
    return &detail::take_pin_slot(this->node_);
  }

  // Its fence also ends the uses of the node that is about to be let go.
  template <class Link>
  RECLAIM_INLINE static std::uintptr_t read(const Link& link) noexcept {
    std::uintptr_t word = detail::link_traits<Link>::read(link);
    detail::keep_visible(word);
    return word;
  }

  RECLAIM_INLINE void hold(std::uintptr_t word, T* node) noexcept {
    detail::compiler_fence();
    this->set(word, node);
  }

  // Whether `join` would change nothing, as at every step of a walk but the first. Its stores would
  // cost a list walk a tenth of its speed.
  template <class U>
  RECLAIM_INLINE bool walks_with(const local<U>& other) const noexcept {
    return static_cast<const void*>(&other) == this ||
           (RECLAIM_LIKELY(current_ == other.current_) &&
            RECLAIM_LIKELY(stamp_ == (other.stamp_ & ~unplaced)));
  }

  // Takes the stamp of `other`, and makes sure that a snapshot would see this local, or else that
  // there will be none.
  template <class U>
  RECLAIM_INLINE void join(const local<U>& other) noexcept {
    current_ = other.current_;
    stamp_ = other.stamp_ & ~unplaced;
    if (!detail::on_bound_stack(this)) [[unlikely]] {
      stamp_ |= unplaced;
      detail::place_local(this);
    }
  }

  RECLAIM_INLINE void begin_walk() noexcept {
    if constexpr (detail::checked) detail::check_in_scope(detail::domain::scan);
    const detail::os::thread_words words;
    if (detail::on_bound_stack(this, words)) [[likely]] {
      take_stamp(*detail::bound_participant(words), 0);
    } else {
      take_stamp(*detail::place_local(this), unplaced);
    }
  }

  RECLAIM_INLINE void take_stamp(detail::participant& owner, std::uint64_t marks) noexcept {
    current_ = &owner.stamp;
    stamp_ = owner.stamp.load(std::memory_order_relaxed) | marks;
    if (RECLAIM_UNLIKELY(owner.restarts != 0)) {
      --owner.restarts;
      stamp_ |= detail::participant::restart_mark;
    }
    detail::compiler_fence();
  }

  // Relaxed: the stamp only moves while this thread stands still.
  RECLAIM_INLINE bool is_current() const noexcept {
    return RECLAIM_LIKELY(stamp_ >= current_->load(std::memory_order_relaxed));
  }

  template <class Link, class Predicate>
  RECLAIM_INLINE bool follow_checked(const Link& link, Predicate& still_linked) {
    local next{link};
    if (!still_linked()) return false;
    *this = next;
    return true;
  }

  // It comes straight after the node's address: see `add_locals_below`.
  const stamp_word* current_;
  std::uint64_t stamp_;
};

// Runs `deleter(node)` once nothing holds `[node, node + bytes)`; by default it deletes the node.
template <class T, deleter_for<T> D = detail::delete_node>
RECLAIM_INLINE void retire(T* node, D deleter = {}, std::size_t bytes = sizeof(T)) {
  scan::retire(node, std::move(deleter), bytes);
}
inline void retire(std::nullptr_t) noexcept {}

}  // namespace reclaim
