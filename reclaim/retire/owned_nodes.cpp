#include <reclaim/os/sanitizers.hpp>
#include <reclaim/retire/owned_nodes.hpp>
#include <reclaim/retire/retirer.hpp>

#include <mutex>

namespace reclaim::detail {
namespace {

void destroy_owned_in(lane& garbage, std::uintptr_t owner, const root_set& pins) noexcept {
  for (bool complete = !garbage.has_garbage(); !complete;) {
    bag_queue taken;
    retired last{};
    {
      // Fails only at exit, if the holder was killed and may have left the lane torn.
      if (!garbage.lock.lock_by(forever)) return;
      const std::lock_guard hold{garbage.lock, std::adopt_lock};
      complete = garbage.take_owned(owner, pins, taken, last);
    }
    while (!taken.empty()) {
      bag& each = taken.pop();
      for (const retired& entry : each.entries()) entry.destroy(entry.node, entry.state);
      os::deallocate(&each);
    }
    if (!complete) last.destroy(last.node, last.state);
  }
}

}  // namespace

void destroy_owned(domain d, const void* owner, const root_set& pins) noexcept {
  const auto address = reinterpret_cast<std::uintptr_t>(owner);
  for_each_lane(d, [&](lane& garbage) { destroy_owned_in(garbage, address, pins); });
  // This cannot deadlock as long as ownership has no cycles: that thread is running only the
  // deleters of our own nodes.
  for (retirer* other = first_retirer(); other != nullptr; other = other->next) {
    if (other != this_retirer_if_any())
      // Acquire: pairs with `unlock_and_destroy`.
      wait_until(forever,
                 [&] { return other->running_owner.load(std::memory_order_acquire) != address; });
    os::mirror_acquire(&other->batches);
  }
}

}  // namespace reclaim::detail
