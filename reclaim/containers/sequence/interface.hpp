// The member functions that `queue` and `stack` have in common.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/sequence/item.hpp>
#include <reclaim/containers/sequence/sleepers.hpp>
#include <reclaim/retire/collect.hpp>

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

namespace reclaim::detail {

template <class U, class T>
concept receives =
    std::is_assignable_v<U&, T> || (std::is_constructible_v<U, T> && std::is_move_assignable_v<U>);

template <class F, class T>
concept consumes = std::is_invocable_v<F&, T> || std::is_invocable_v<F&, T&>;

template <class T, class Store>
class sequence {
 public:
  using value_type = T;
  using size_type = std::size_t;

  sequence() = default;

  /// As if by `reserve(count)`.
  explicit sequence(size_type count) : bound_(count) {}

  /// Each push returns true, or throws and leaves the container as it was.
  RECLAIM_INLINE bool push(const T& value)
    requires std::is_copy_constructible_v<T>
  {
    return emplace(value);
  }

  RECLAIM_INLINE bool push(T&& value) {
    if constexpr (fits_in_slot<T>) {
      push_item(value);
    } else {
      item<T> box = make_item<T>(std::move(value));
      undo restore{[&] {
        if constexpr (std::is_nothrow_move_assignable_v<T>) value = std::move(*box);
      }};
      push_item(box);
      restore.dismiss();
    }
    return true;
  }

  template <class... Args>
    requires std::is_constructible_v<T, Args...>
  RECLAIM_INLINE bool emplace(Args&&... args) {
    item<T> made = make_item<T>(std::forward<Args>(args)...);
    push_item(made);
    return true;
  }

  /// Returns false if the container is empty. If the assignment throws, the element goes back.
  template <receives<T> U>
  RECLAIM_INLINE bool pop(U& out) {
    // Assigning runs none of the user's code, so it may be done straight from the slot.
    if constexpr (std::same_as<U, T> && is_inert<T> && fits_in_slot<T>) return store_.pop(out);
    return hand_over<std::is_nothrow_assignable_v<U&, T>>([&](T& value) {
      if constexpr (std::is_assignable_v<U&, T>) {
        out = std::move(value);
      } else {
        out = U(std::move(value));
      }
    });
  }

  std::optional<T> try_pop() {
    std::optional<T> out;
    hand_over<std::is_nothrow_move_constructible_v<T>>(
        [&](T& value) { out.emplace(std::move(value)); });
    return out;
  }

  /// Sleeps until there is an element to pop.
  template <receives<T> U>
  void wait_pop(U& out) {
    wait_pop_within(out, forever);
  }

  /// Takes a `std::chrono::duration`. Returns false if no element came in time.
  template <receives<T> U, class Duration>
    requires requires { typename Duration::period; }
  bool wait_pop_for(U& out, const Duration& timeout) {
    return wait_pop_within(out, to_nanoseconds(timeout));
  }

  /// Takes a `std::chrono::time_point` of any clock.
  template <receives<T> U, class TimePoint, class Clock = typename TimePoint::clock>
  bool wait_pop_until(U& out, const TimePoint& deadline) {
    // Converted apart, because their difference could overflow. Either may be negative.
    const auto left = [&] {
      return unbounded_nanoseconds(deadline.time_since_epoch()) -
             unbounded_nanoseconds(Clock::now().time_since_epoch());
    };
    // That rounds, so near the deadline the exact comparison decides.
    const auto passed = [&] {
      const double rough = left();
      return rough <= 0 && (rough < -millisecond || Clock::now() >= deadline);
    };
    do {
      if (wait_pop_within(out, as_timeout(left()))) return true;
    } while (!passed());
    return false;
  }

  /// Pops an element and passes it to `consume`, outside any scope.
  template <consumes<T> F>
  RECLAIM_INLINE bool consume_one(F&& consume) {
    return hand_over<true>([&](T& value) { feed(consume, value); });
  }

  /// Consumes until the container is found empty, and returns how many.
  template <consumes<T> F>
  size_type consume_all(F&& consume) {
    size_type count = 0;
    while (consume_one(consume)) ++count;
    return count;
  }

  bool empty() const { return store_.empty(); }

  // The rest is here for code written against Boost.Lockfree.

  bool is_lock_free() const noexcept { return std::atomic<std::uint64_t>::is_always_lock_free; }

  /// Raises the bound of `bounded_push` by `count`. Allocates nothing.
  void reserve(size_type count) noexcept { bound_.fetch_add(count, std::memory_order_relaxed); }
  void reserve_unsafe(size_type count) noexcept { reserve(count); }

  /// Pushes unless the container already holds as many elements as were reserved.
  bool bounded_push(const T& value)
    requires std::is_copy_constructible_v<T>
  {
    return room() != 0 && push(value);
  }
  bool bounded_push(T&& value) { return room() != 0 && push(std::move(value)); }

  bool unsynchronized_push(const T& value)
    requires std::is_copy_constructible_v<T>
  {
    return push(value);
  }
  bool unsynchronized_push(T&& value) { return push(std::move(value)); }

  template <receives<T> U>
  bool unsynchronized_pop(U& out) {
    return pop(out);
  }

 protected:
  template <class F>
  RECLAIM_INLINE static void feed(F& consume, T& value) {
    if constexpr (std::is_invocable_v<F&, T>) {
      std::invoke(consume, std::move(value));
    } else {
      std::invoke(consume, value);
    }
  }

  size_type room() const {
    const size_type bound = bound_.load(std::memory_order_relaxed);
    const size_type size = store_.size();
    return size < bound ? bound - size : 0;
  }

  // Every operation reads these and few write them, so keep the neighbours off their line.
  alignas(cache_line) mutable Store store_;  // Even `empty` helps to unlink.
  sleepers sleepers_;

 private:
  template <class U>
  bool wait_pop_within(U& out, nanoseconds timeout) {
    if (pop(out)) return true;
    sleepers::waiter waiter(sleepers_, timeout);
    undo pass_wakeup_on{[&] { sleepers_.wake(1); }};
    bool popped = false;
    while (!popped && waiter.wait_for_push(store_)) popped = pop(out);
    pass_wakeup_on.dismiss();
    return popped;
  }

  RECLAIM_INLINE void push_item(item<T>& stored) {
    store_.push(stored);
    sleepers_.wake(1);
  }

  // Pops an element for `receive`. Unless the element is `Committed` to it, a throw puts it back;
  // the room for that is found first, as what is thrown may well be `bad_alloc`.
  template <bool Committed, class Receive>
  RECLAIM_INLINE bool hand_over(const Receive& receive) {
    std::optional<item<T>> popped;
    if constexpr (Committed) {
      store_.pop(popped);
      if (popped) receive(element_in<T>(*popped));
    } else {
      if (empty()) return false;
      typename Store::spare spare = store_.make_spare();
      store_.pop(popped);
      if (!popped) return false;
      undo put_back{[&] {
        store_.put_back(*popped, std::move(spare));
        sleepers_.wake(1);
      }};
      receive(element_in<T>(*popped));
      put_back.dismiss();
    }
    return popped.has_value();
  }

  std::atomic<size_type> bound_{0};
};

}  // namespace reclaim::detail
