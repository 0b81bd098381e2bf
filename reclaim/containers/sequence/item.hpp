// How an element lies in a slot.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/containers/element.hpp>
#include <reclaim/retire/node_cache.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace reclaim::detail {

// Others wait while an element is moved in or out of its slot, and a move may have to be undone.
// So only what moves quickly and without throwing lies there itself; the rest is boxed.
template <class T>
inline constexpr bool fits_in_slot =
    std::is_nothrow_move_constructible_v<T> && std::is_nothrow_move_assignable_v<T> &&
    sizeof(T) <= 256 && alignof(T) <= cache_line;

template <class T>
using item = std::conditional_t<fits_in_slot<T>, T, std::unique_ptr<T, node_deleter>>;

// Whether a move, and destroying what it leaves, run none of the user's code.
template <class Item>
inline constexpr bool moves_inertly = is_inert<Item>;
template <class T>
inline constexpr bool moves_inertly<std::unique_ptr<T, node_deleter>> = true;
template <class T>
inline constexpr bool moves_inertly<std::unique_ptr<T>> = true;

template <class T, class... Args>
  requires std::is_constructible_v<T, Args...>
RECLAIM_INLINE item<T> make_item(Args&&... args) {
  if constexpr (!fits_in_slot<T>) {
    return item<T>(make_node<T>(std::forward<Args>(args)...));
  } else {
    return T(std::forward<Args>(args)...);
  }
}

template <class T>
RECLAIM_INLINE T& element_in(item<T>& stored) noexcept {
  if constexpr (fits_in_slot<T>) {
    return stored;
  } else {
    return *stored;
  }
}

// Where a pop puts its item: in an empty optional, or in place of another item.
template <class Item>
RECLAIM_INLINE void move_to(std::optional<Item>& out, Item& popped) noexcept {
  out.emplace(std::move(popped));
}
template <class Item>
RECLAIM_INLINE void move_to(Item& out, Item& popped) noexcept {
  out = std::move(popped);
}

// Runs an action on leaving its block, unless dismissed: `catch (...)` for builds without it.
template <class Action>
class undo {
 public:
  explicit undo(Action action) noexcept : action_(std::move(action)) {}
  undo(const undo&) = delete;
  undo& operator=(const undo&) = delete;
  ~undo() {
    if (armed_) action_();
  }

  void dismiss() noexcept { armed_ = false; }

 private:
  Action action_;
  bool armed_ = true;
};

}  // namespace reclaim::detail
