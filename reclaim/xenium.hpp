// Makes `scan` a reclaimer for xenium's containers:
//
//   xenium::michael_scott_queue<int, xenium::policy::reclaimer<reclaim::xenium_reclaimer>> queue;
//
// A guard may be copied, kept on the heap or handed to another thread, so it is a pin and not a
// local. It loads its link inside a scope, which takes the place of a hazard pointer's fence and
// second load: from the load until the pointer is in its slot, a snapshot would see it.
#pragma once

#include <reclaim/policy/brief.hpp>

#include <xenium/acquire_guard.hpp>
#include <xenium/reclamation/detail/concurrent_ptr.hpp>

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace reclaim {

class xenium_reclaimer {
  template <class T, class MarkedPtr>
  class guard_ptr;

 public:
  template <class T, std::size_t MarkBits = T::number_of_mark_bits>
  using concurrent_ptr = xenium::reclamation::detail::concurrent_ptr<T, MarkBits, guard_ptr>;

  template <class T, std::size_t MarkBits = 0, class NodeDeleter = std::default_delete<T>>
  class enable_concurrent_ptr {
   public:
    using Deleter = NodeDeleter;
    static constexpr std::size_t number_of_mark_bits = MarkBits;

   protected:
    // NOLINTBEGIN(bugprone-crtp-constructor-accessibility): as xenium has them.
    enable_concurrent_ptr() = default;
    enable_concurrent_ptr(const enable_concurrent_ptr&) = default;
    // NOLINTEND(bugprone-crtp-constructor-accessibility)
    enable_concurrent_ptr& operator=(const enable_concurrent_ptr&) = default;
    virtual ~enable_concurrent_ptr() = default;  // Newer xenium marks its own `override`.
  };

  // Guards need none, and a thread that kept a scope open could be interrupted.
  struct region_guard {
    region_guard() noexcept {}  // Not defaulted, so that one does not count as an unused variable.
    region_guard(const region_guard&) = delete;
    region_guard& operator=(const region_guard&) = delete;
  };
};

// As with xenium's hazard pointers, a node is safe to use if it had not been retired when it was
// acquired. Acquiring and reclaiming may throw `std::bad_alloc`.
template <class T, class MarkedPtr>
class xenium_reclaimer::guard_ptr {
  using link = xenium::reclamation::detail::concurrent_ptr<T, MarkedPtr::number_of_mark_bits,
                                                           xenium_reclaimer::guard_ptr>;
  // A call at each step of a walk would cost more than an ordinary scope does.
  using quick_scope = detail::brief_if<RECLAIM_INLINES_ON_STACK, scan>::scope;

 public:
  guard_ptr() noexcept = default;
  RECLAIM_INLINE explicit guard_ptr(const MarkedPtr& node) {
    const quick_scope in;  // Makes a requester issue the barrier that shows it the slot.
    hold(node);
  }
  guard_ptr(const guard_ptr& other) noexcept : node_{other.node_}, slot_{other.slot_} {
    if (slot_ != nullptr) slot_->share();
  }
  guard_ptr(guard_ptr&& other) noexcept { swap(other); }
  guard_ptr& operator=(guard_ptr other) noexcept {
    swap(other);
    return *this;
  }
  RECLAIM_INLINE ~guard_ptr() { reset(); }

  RECLAIM_INLINE void acquire(const link& from,
                              std::memory_order order = std::memory_order_seq_cst) {
    const quick_scope in;
    hold(read(from, order));
  }

  RECLAIM_INLINE bool acquire_if_equal(const link& from, const MarkedPtr& expected,
                                       std::memory_order order = std::memory_order_seq_cst) {
    const MarkedPtr wanted = expected;  // It may lie in the node that is about to be let go.
    acquire(from, order);
    if (node_ == wanted) [[likely]]
      return true;
    reset();
    return false;
  }

  RECLAIM_INLINE void reset() noexcept {
    node_.reset();
    if (slot_ != nullptr) std::exchange(slot_, nullptr)->release();
  }

  // Lets go of the node and retires it. With no node, it does nothing.
  template <class Node = T>
  void reclaim(typename Node::Deleter deleter = {}) {
    T* const node = get();
    reset();
    if constexpr (requires { node->push_idx; }) {
      // ramalhete_queue retires a node that its tail may still name. The pusher that will move the
      // tail holds the node until it has, so only a round begun after it lets go is conclusive.
      scan::retire(node, [deleter = std::move(deleter)](T* unheld) mutable {
        scan::retire(unheld, std::move(deleter));
      });
    } else {
      scan::retire(node, std::move(deleter));
    }
  }

  void swap(guard_ptr& other) noexcept {
    std::swap(node_, other.node_);
    std::swap(slot_, other.slot_);
  }

  T* get() const noexcept { return node_.get(); }
  std::uintptr_t mark() const noexcept { return node_.mark(); }
  T* operator->() const noexcept { return get(); }
  T& operator*() const noexcept { return *get(); }
  operator MarkedPtr() const noexcept { return node_; }
  explicit operator bool() const noexcept { return static_cast<bool>(node_); }

 private:
  RECLAIM_INLINE static MarkedPtr read(const link& from, std::memory_order order) noexcept {
    auto word = std::bit_cast<std::uintptr_t>(from.load(order));
    detail::keep_visible(word);
    return std::bit_cast<MarkedPtr>(word);
  }

  // The slot gets the word with its marks: taking them off could disguise it for an instruction.
  RECLAIM_INLINE void hold(MarkedPtr node) {
    const void* const word = std::bit_cast<const void*>(node);
    if (slot_ != nullptr && !slot_->is_shared()) {
      slot_->hold(word);
    } else {
      reset();
      slot_ = &detail::take_pin_slot(word);
    }
    node_ = node;
  }

  MarkedPtr node_;
  detail::pin_slot* slot_ = nullptr;
};

}  // namespace reclaim
