#pragma once

#include <reclaim/handshake/scope.hpp>
#include <reclaim/os/barrier.hpp>
#include <reclaim/policy/node_pointer.hpp>
#include <reclaim/retire/pin_slots.hpp>

#include <utility>

namespace reclaim {

namespace detail {

template <class Local, class Policy>
concept local_of =
    std::same_as<Local, typename Policy::template local<typename Local::element_type>> ||
    std::same_as<typename Local::stands_in_for, Policy>;

// Names a node that a `pin_row` holds.
struct held_by_row {};

}  // namespace detail

// Holds one node anywhere, with no scope: on the heap, across `co_await`, on another thread. Making
// one may throw `std::bad_alloc`. There is no way back from a pin to a local: a thread that has
// answered a round must not come to hold an older node.
template <class T, class Policy>
class basic_pin : public detail::node_pointer<T> {
 public:
  basic_pin() noexcept = default;

  // Holds the node of `held` and points at `part`, which lives as long as that node.
  template <detail::local_of<Policy> Local>
  RECLAIM_INLINE basic_pin(const Local& held, T* part)
      : slot_{held ? held.slot_for_pin() : nullptr} {
    this->node_ = part;
  }

  template <detail::local_of<Policy> Local>
    requires std::convertible_to<typename Local::element_type*, T*>
  RECLAIM_INLINE basic_pin(const Local& held) : basic_pin{held, held.get()} {}

  // The root is read again once the slot shows its node, so no local is needed in between.
  template <link_to<T> Link>
  RECLAIM_INLINE explicit basic_pin(const Link& root) {
    using traits = detail::link_traits<Link>;
    std::uintptr_t word = traits::read(root);
    slot_ = &detail::take_pin_slot(traits::node_in(word));
    if (!slot_will_be_seen() || !RECLAIM_LIKELY(traits::read(root) == word))
      word = hold_in_scope(root, *slot_);
    this->node_ = traits::node_in(word);
  }

  basic_pin(detail::held_by_row, T* node) : slot_{&detail::take_pin_slot(node)} {
    this->node_ = node;
  }

  template <class U>
  basic_pin(basic_pin<U, Policy> other, T* part) noexcept
      : slot_{std::exchange(other.slot_, nullptr)} {
    this->node_ = part;
  }

  basic_pin(const basic_pin& other) noexcept : detail::node_pointer<T>{other}, slot_{other.slot_} {
    if (slot_ != nullptr) slot_->share();
  }
  basic_pin(basic_pin&& other) noexcept { swap(other); }
  basic_pin& operator=(basic_pin other) noexcept {
    swap(other);
    return *this;
  }
  RECLAIM_INLINE ~basic_pin() {
    if (slot_ != nullptr) slot_->release();
  }

  void reset() noexcept { *this = basic_pin{}; }
  void swap(basic_pin& other) noexcept {
    std::swap(slot_, other.slot_);
    std::swap(this->node_, other.node_);
  }

 private:
  template <class, class>
  friend class basic_pin;

  // Pairs with the heavy barrier in `survey`: it sees the slot, or our next load sees the unlink.
  // Only `hazard` issues one for every round. The others do without if we answer, so we must poll.
  RECLAIM_INLINE static bool slot_will_be_seen() noexcept {
    if constexpr (Policy::garbage_domain == detail::domain::hazard) {
      detail::os::light_barrier();
      return true;
    } else {
      return detail::awake_and_unpolled(Policy::garbage_domain);
    }
  }

  // Entering the scope answers the poll. If that throws, the slot is released.
  template <class Link>
  RECLAIM_NOINLINE RECLAIM_COLD static std::uintptr_t hold_in_scope(const Link& root,
                                                                    detail::pin_slot& slot) {
    using traits = detail::link_traits<Link>;
    basic_pin unless_held;
    unless_held.slot_ = &slot;
    [[maybe_unused]] const typename Policy::scope in;
    for (std::uintptr_t word = traits::read(root);;) {
      slot.hold(traits::node_in(word));
      detail::os::light_barrier();  // As in `slot_will_be_seen`.
      if (const std::uintptr_t shown = std::exchange(word, traits::read(root)); shown == word) {
        unless_held.slot_ = nullptr;
        return word;
      }
    }
  }

  detail::pin_slot* slot_ = nullptr;
};

}  // namespace reclaim
