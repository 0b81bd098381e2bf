#pragma once

#include <reclaim/policy/policy.hpp>
#include <reclaim/retire/node_cache.hpp>
#include <reclaim/retire/owned_nodes.hpp>

#include <string>
#include <utility>

namespace reclaim {
namespace detail {

// Whether destroying a `T` is known to run none of the user's code.
template <class T>
inline constexpr bool only_frees_memory =
    std::is_trivially_destructible_v<T> || std::same_as<std::remove_cv_t<T>, std::string>;
template <class First, class Second>
inline constexpr bool only_frees_memory<std::pair<First, Second>> =
    only_frees_memory<First> && only_frees_memory<Second>;

}  // namespace detail

template <class D, class T>
concept stateless_deleter_for = deleter_for<D, T> && std::is_empty_v<D> && detail::fits_in_entry<D>;

// A member of a container whose elements must not outlive it. Nodes retired through it can be
// destroyed on the spot when the container is, whatever dead stack words still name them.
template <policy Policy>
class owner {
 public:
  // What is left to do in the container's destructor.
  class closing {
   public:
    // For a node that is still linked: destroys it now, or retires it if a pin holds it.
    template <class T, stateless_deleter_for<T> D = detail::delete_node>
    void dispose(T* node, D deleter = {}, std::size_t bytes = sizeof(T)) const noexcept {
      if (node == nullptr) return;
      if (pins_.holds(node, bytes)) {
        Policy::retire(node, deleter, bytes);
      } else {
        deleter(node);
      }
    }

   private:
    friend class owner;

    explicit closing(owner& closed) noexcept {
      detail::add_pins(pins_);
      closed.destroy_retired(pins_);
    }

    detail::root_set pins_;
  };

  constexpr owner() noexcept = default;
  owner(const owner&) = delete;
  owner& operator=(const owner&) = delete;
  ~owner() {
    if (has_retired_.load(std::memory_order_relaxed)) static_cast<void>(close());
  }

  template <class T, stateless_deleter_for<T> D = detail::delete_node>
  RECLAIM_INLINE void retire(T* node, D = {}, std::size_t bytes = sizeof(T)) {
    if (node == nullptr) return;
    if (!has_retired_.load(std::memory_order_relaxed)) [[unlikely]]
      has_retired_.store(true, std::memory_order_relaxed);
    constexpr bool inert = std::same_as<D, detail::node_deleter> && detail::only_frees_memory<T>;
    constexpr std::size_t marks =
        detail::retired::owned_bit | (inert ? detail::retired::inert_bit : 0);
    detail::add_retired(Policy::garbage_domain,
                        {detail::untyped(node), detail::destroy_inline<T, D>,
                         reinterpret_cast<std::uintptr_t>(this), bytes | marks});
  }

  // Destroys all that was retired through it, except what a pin holds. No other thread may be
  // using the container.
  closing close() noexcept { return closing{*this}; }

 private:
  void destroy_retired(const detail::root_set& pins) noexcept {
    // A destructor may retire its node's children through us.
    while (has_retired_.exchange(false, std::memory_order_relaxed))
      detail::destroy_owned(Policy::garbage_domain, this, pins);
  }

  std::atomic<bool> has_retired_{false};
};

}  // namespace reclaim
