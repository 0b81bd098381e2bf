// C++26's <rcu> ([saferecl.rcu]). A region is a scope of the `epoch` policy that has no object.
#pragma once

#include <reclaim/os/failure.hpp>
#include <reclaim/policy/epoch.hpp>
#include <reclaim/policy/stored_deleter.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

namespace reclaim {
namespace detail {

RECLAIM_COLD RECLAIM_API participant& find_region_owner() noexcept;

// `lock` has nowhere to note its participant, so `unlock` finds the same one by the stack it is on.
RECLAIM_INLINE participant& region_owner() noexcept {
  if (const os::thread_words words; runs_on_bound_stack(words)) return *bound_participant(words);
  return find_region_owner();
}

// A hazard pointer may name any address for a moment, and `rcu_barrier` could not destroy what was
// retired there. So the entry goes under the address's complement, which nothing points at.
template <class T, class Destroy>
RECLAIM_INLINE void schedule_after_regions(T* object, Destroy, std::size_t bytes) {
  auto* const unpinnable = reinterpret_cast<char*>(~reinterpret_cast<std::uintptr_t>(object));
  epoch::retire(unpinnable, [object](char*) { Destroy{}(object); }, bytes);
}

template <class T>
constexpr std::size_t size_if_known() noexcept {
  if constexpr (std::is_object_v<T>) {
    if constexpr (requires { sizeof(T); }) return sizeof(T);
  }
  return 0;
}

}  // namespace detail

class rcu_domain {
 public:
  rcu_domain(const rcu_domain&) = delete;
  rcu_domain& operator=(const rcu_domain&) = delete;

  RECLAIM_INLINE void lock() noexcept {
    detail::enter(detail::domain::epoch, detail::region_owner());
  }

  bool try_lock() noexcept {
    lock();
    return true;
  }

  // Runs no deleter.
  RECLAIM_INLINE void unlock() noexcept {
    detail::participant& owner = detail::region_owner();
    if (detail::checked && !owner.in_scope(detail::domain::epoch))
      detail::fail("rcu_domain::unlock was called with no region open on this thread or fiber");
    detail::leave(detail::domain::epoch, owner);
  }

 private:
  constexpr rcu_domain() noexcept = default;
  friend rcu_domain& rcu_default_domain() noexcept;

  RECLAIM_API static rcu_domain default_domain;
};

inline rcu_domain& rcu_default_domain() noexcept { return rcu_domain::default_domain; }

// Where these two would wait for their own caller, they stop the program with a message.
RECLAIM_API void rcu_synchronize(rcu_domain& dom = rcu_default_domain()) noexcept;
RECLAIM_API void rcu_barrier(rcu_domain& dom = rcu_default_domain()) noexcept;

template <class T, class D = std::default_delete<T>>
class rcu_obj_base {
 public:
  // May run other objects' deleters. Being `noexcept`, it terminates if memory runs out, unless the
  // caller has called `epoch::reserve()`.
  void retire(D d = D(), rcu_domain& = rcu_default_domain()) noexcept {
    static_assert(detail::protectable_by<T, reclaim::rcu_obj_base>,
                  "T needs rcu_obj_base<T, D> as its one public, non-virtual such base");
    rcu_deleter_ = std::move(d);
    constexpr auto destroy = [](rcu_obj_base* base) {
      detail::destroy_with_stored(static_cast<T*>(base), base->rcu_deleter_);
    };
    detail::schedule_after_regions(this, destroy, sizeof(T));
  }

 protected:
  // NOLINTBEGIN(bugprone-crtp-constructor-accessibility): as the standard has them.
  rcu_obj_base() = default;
  rcu_obj_base(const rcu_obj_base&) = default;
  rcu_obj_base(rcu_obj_base&&) = default;
  // NOLINTEND(bugprone-crtp-constructor-accessibility)
  rcu_obj_base& operator=(const rcu_obj_base&) = default;
  rcu_obj_base& operator=(rcu_obj_base&&) = default;
  ~rcu_obj_base() = default;

 private:
  [[no_unique_address]] D rcu_deleter_;
};

// If it throws, nothing is scheduled.
template <class T, class D = std::default_delete<T>>
// NOLINTNEXTLINE(performance-unnecessary-value-param): the standard's signature.
void rcu_retire(T* p, D d = D(), rcu_domain& = rcu_default_domain()) {
  static_assert(std::is_move_constructible_v<D> && std::is_invocable_v<D&, T*&>,
                "rcu_retire needs a movable deleter that can be called with the pointer");
  constexpr std::size_t bytes = detail::size_if_known<T>();
  if constexpr (std::is_same_v<D, std::default_delete<T>>) {
    if (p != nullptr) detail::schedule_after_regions(p, d, bytes);
  } else {
    // Any other deleter must be called even with a null pointer, or with one pointer twice.
    struct call {
      T* argument;
      D deleter;
    };
    constexpr auto evaluate = [](call* scheduled) {
      scheduled->deleter(scheduled->argument);
      delete scheduled;
    };
    epoch::reserve();  // Nothing may fail once the call exists.
    detail::schedule_after_regions(new call{p, std::move(d)}, evaluate, bytes + sizeof(call));
  }
}

}  // namespace reclaim
