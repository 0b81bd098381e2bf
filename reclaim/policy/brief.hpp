// A cheaper `scope` and `local`, for the containers' fast paths.
//
// What makes a `local` dear is that it may be anywhere and that any code may run beside it. These
// are for a few instructions of our own that always reach the end of the scope: no call of the
// user's code but the allocator, no wait and no fiber switch. Then a register holds a node as well
// as a stack word does, and there is nothing to clear.
//
// Nor is their address checked, so they belong only in a function that is RECLAIM_ON_STACK or
// RECLAIM_NOINLINE.
#pragma once

#include <reclaim/policy/epoch.hpp>
#include <reclaim/policy/scan.hpp>

#include <type_traits>

namespace reclaim::detail {

// It has no stamp, so `follow` always asks its predicate.
template <class T>
class brief_local : public node_pointer<T> {
 public:
  using element_type = T;
  using stands_in_for = scan;

  RECLAIM_INLINE brief_local() noexcept = default;
  template <link_to<T> Link>
  RECLAIM_INLINE explicit brief_local(const Link& root) noexcept {
    load(root);
  }

  brief_local(const brief_local&) = delete;
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it keeps the same word again.
  RECLAIM_INLINE brief_local& operator=(const brief_local& other) noexcept {
    kept_.keep(reinterpret_cast<std::uintptr_t>(other.node_));
    this->node_ = other.node_;
    return *this;
  }

  template <link_to<T> Link>
  RECLAIM_INLINE void load(const Link& root) noexcept {
    hold<Link>(link_traits<Link>::read(root));
  }

  template <class U, link_to<T> Link, std::predicate Predicate>
  [[nodiscard]] RECLAIM_INLINE bool follow(const brief_local<U>&, const Link& link,
                                           Predicate&& still_linked) {
    const std::uintptr_t word = link_traits<Link>::read(link);
    kept_word meanwhile;
    meanwhile.keep(word);
    if (!RECLAIM_LIKELY(still_linked())) return false;
    hold<Link>(word);
    return true;
  }

 private:
  template <class, class>
  friend class reclaim::basic_pin;

  RECLAIM_INLINE pin_slot* slot_for_pin() const { return &take_pin_slot(this->node_); }

  template <class Link>
  RECLAIM_INLINE void hold(std::uintptr_t word) noexcept {
    kept_.keep(word);
    this->node_ = link_traits<Link>::node_in(word);
  }

  kept_word kept_;
};

// Has the `scope` and `local` that go with a policy's pins and garbage.
template <class Policy>
struct brief : Policy {};

template <>
struct brief<scan> {
  using scope = brief_scope<domain::scan>;
  template <class T>
  using local = brief_local<T>;
};

template <>
struct brief<epoch> : epoch {
  using scope = brief_scope<domain::epoch>;
};

// The brief ones if none of the user's code will run in the scope, and otherwise the policy's own.
template <bool OnlyOurCode, class Policy>
using brief_if = std::conditional_t<OnlyOurCode && !RECLAIM_SECOND_STACK, brief<Policy>, Policy>;

}  // namespace reclaim::detail
