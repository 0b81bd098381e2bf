#include <reclaim/arch/prefetch_for_write.hpp>
#include <reclaim/handshake/round.hpp>
#include <reclaim/os/sanitizers.hpp>
#include <reclaim/retire/lane.hpp>
#include <reclaim/roots/root_set.hpp>

#include <utility>

namespace reclaim::detail {
namespace {

bag* after(const bag& current) noexcept { return current.next.load(std::memory_order_acquire); }

std::size_t weigh(bag& sealed) noexcept {
  const std::span<retired> entries = sealed.entries();
  std::size_t bytes = 0;
  for (const retired& entry : entries) bytes += entry.bytes();
  return weight_of(entries.size(), bytes);
}

}  // namespace

bag* lane::fresh_bag() noexcept {
  // Acquire: pairs with `recycle`.
  bag* used = recycled_.exchange(nullptr, std::memory_order_acquire);
  return used != nullptr ? new (used) bag : os::create<bag>();
}

void lane::recycle(bag& empty) noexcept {
  // Release: pairs with `fresh_bag`. Acquire: with an earlier `recycle`.
  os::deallocate(recycled_.exchange(&empty, std::memory_order_acq_rel));
}

bool lane::make_room() noexcept {
  bag* fresh = fresh_bag();
  if (fresh == nullptr) fresh = std::exchange(reserve_, nullptr);
  if (fresh == nullptr) return false;
  // Release: pairs with `after` and `seal`. The full bag is no longer ours from here on.
  (open_ != nullptr ? open_->next : oldest_open_).store(fresh, std::memory_order_release);
  open_ = fresh;
  return true;
}

bool lane::make_reserve() noexcept {
  if (reserve_ == nullptr) reserve_ = fresh_bag();
  return has_reserve();
}

bool lane::append(bag_queue& queue, const retired& entry) noexcept {
  bag* last = queue.back();
  if (last == nullptr || last->is_full()) {
    last = fresh_bag();
    if (last == nullptr) return false;
    queue.push(*last);
  }
  last->add(entry);
  return true;
}

bool lane::has_full_bag() const noexcept {
  const bag* oldest = oldest_open_.load(std::memory_order_acquire);
  return oldest != nullptr && after(*oldest) != nullptr;
}

std::size_t lane::unsealed_weight() const noexcept {
  const std::size_t ever = weight_of(retired_nodes.get(), retired_bytes.get());
  return ever > sealed_weight_ ? ever - sealed_weight_ : 0;
}

bool lane::seal(sealing what, nanoseconds now) noexcept {
  bag* open = oldest_open_.load(std::memory_order_acquire);
  if (open == nullptr) return true;
  bag_queue sealed;
  while (bag* next = after(*open)) sealed.push(*std::exchange(open, next));
  oldest_open_.store(open, std::memory_order_relaxed);

  // The owner is still writing to the last bag, so its entries are copied out.
  bool complete = true;
  if (what != sealing::full_bags) {
    for (const retired& entry : open->entries()) {
      complete = append(sealed, entry);
      if (!complete) break;
      ++open->begin;
    }
  }
  for (bool more = true; more && !held_.empty(); more = what == sealing::everything) {
    held_.front()->carried = true;
    sealed.push(held_.pop());
  }

  last_seal = now;
  if (sealed.empty()) return complete;
  if (waiting_.empty()) waiting_since = now;
  // Only now, after we have seen the entries and so the unlinks before them.
  const round_number round = begin_round();
  while (!sealed.empty()) {
    bag& each = sealed.pop();
    each.round = round;
    each.weight = each.carried ? 0 : weigh(each);
    sealed_weight_ += each.weight;
    waiting_weight.add(each.weight);
    waiting_.push(each);
  }
  return complete;
}

bool lane::decide(round_number answered, const root_set& roots, std::size_t most) noexcept {
  for (; most != 0 && !waiting_.empty() && waiting_.front()->round <= answered; --most) {
    bag& decided = *waiting_.front();
    if (!roots.empty()) {
      for (retired& entry : decided.entries()) {
        if (entry.destroy == nullptr || !roots.holds(entry.node, entry.bytes())) continue;
        if (!append(held_, entry)) return false;
        entry.destroy = nullptr;
      }
    }
    waiting_weight.subtract(decided.weight);
    ready_weight_ += decided.weight;
    os::mirror_release(&lock);
    ready_.push(waiting_.pop());
    waiting_since = last_seal;
  }
  return true;
}

bool lane::has_held() const noexcept {
  for (const bag* first : {waiting_.front(), ready_.front()})
    for (const bag* each = first; each != nullptr; each = after(*each))
      if (each->carried) return true;
  return !held_.empty();
}

amount lane::take(std::span<retired> out, std::size_t weight) noexcept {
  if (ready_.empty()) return {};
  os::mirror_acquire(&lock);
  os::mirror_acquire(&retired_nodes);
  bag& oldest = *ready_.front();
  const std::span<retired> entries = oldest.entries();
  std::size_t passed = 0;
  amount taken;
  for (const retired& entry : entries) {
    if (taken.nodes != 0 && !entry.may_share_batch_with(out[0])) break;
    // A later step will write to it, and another core may have it.
    if (constexpr std::size_t ahead = 8; ++passed + ahead < entries.size())
      arch::prefetch_for_write(entries[passed + ahead].node);
    if (entry.destroy == nullptr) continue;
    out[taken.nodes++] = entry;
    taken.bytes += entry.bytes();
    if (taken.nodes == out.size() || weight_of(taken.nodes, taken.bytes) >= weight) break;
  }
  oldest.begin += static_cast<std::uint32_t>(passed);
  if (passed == entries.size()) {
    ready_weight_ -= oldest.weight;
    recycle(ready_.pop());
  }
  return taken;
}

bool lane::take_owned(std::uintptr_t owner, const root_set& pins, bag_queue& out,
                      retired& single) noexcept {
  for (bag* first : {oldest_open_.load(std::memory_order_acquire), waiting_.front(), ready_.front(),
                     held_.front()}) {
    for (bag* each = first; each != nullptr; each = after(*each)) {
      for (retired& entry : each->entries()) {
        if (!entry.is_owned() || entry.state != owner || entry.destroy == nullptr ||
            pins.holds(entry.node, entry.bytes()))
          continue;
        const bool appended = append(out, entry);
        if (!appended) single = entry;
        count_freed(1, entry.bytes());
        entry.destroy = nullptr;
        if (!appended) return false;
      }
    }
  }
  return true;
}

void lane::repair_after_fork() noexcept {
  open_ = oldest_open_.load();
  while (open_ != nullptr && after(*open_) != nullptr) open_ = after(*open_);
}

}  // namespace reclaim::detail
