#include <reclaim/os/barrier.hpp>
#include <reclaim/os/failure.hpp>
#include <reclaim/os/sanitizers.hpp>
#include <reclaim/os/thread.hpp>
#include <reclaim/retire/pin_row.hpp>
#include <reclaim/retire/pin_slots.hpp>
#include <reclaim/roots/root_set.hpp>

#include <algorithm>
#include <utility>

namespace reclaim::detail {

constinit slot_table<pin_block> pin_blocks;

namespace {

pin_block* current_block() noexcept { return os::read<os::thread_word::pins, pin_block*>(); }

bool is_empty(const pin_block& block) noexcept {
  return std::ranges::all_of(block.slots, &pin_slot::is_free);
}

void mirror_reading(const pin_block& block) noexcept {
  if (os::races_are_watched())
    for (const pin_slot& slot : block.slots) os::mirror_acquire(&slot);
}

void give_back(pin_block& empty) noexcept {
  mirror_reading(empty);
  os::mirror_release(&pin_blocks);
  empty.release();
}

// Nobody takes a slot from an orphan, so once it is empty it stays so.
void release_if_empty_orphan(pin_block& block) noexcept {
  // Sequentially consistent: pairs with `orphan_blocks`. Emptiness is checked after the claim, as
  // the block may have had another life since our caller looked.
  if (!block.orphaned.load() || !block.orphaned.exchange(false)) return;
  if (is_empty(block)) {
    give_back(block);
  } else {
    block.orphaned.store(true);
  }
}

void orphan_blocks() noexcept {
  pin_block* first = current_block();
  if (first == nullptr) return;
  os::clear(os::thread_word::pins);
  for (pin_block* block = std::exchange(first->next, nullptr); block != nullptr;) {
    pin_block& orphan = *std::exchange(block, block->next);
    orphan.orphaned.store(true);
    release_if_empty_orphan(orphan);
  }
}

pin_block& add_block(pin_block* after) {
  if (after == nullptr) {
    os::at_thread_exit(orphan_blocks);
    os::settle_barrier();  // Or hazard pointers would fence in full until something was retired.
  }
  pin_block* block = pin_blocks.acquire();
  if (block == nullptr) throw_bad_alloc();
  block->taker.store(after != nullptr ? after->taker.load() : os::this_thread_id());
  block->next = after != nullptr ? std::exchange(after->next, block) : block;
  return *block;
}

}  // namespace

pin_slot& find_pin_slot() {
  // Looking at a few blocks bounds the work, and going round the ring finds every hole in the end.
  constexpr int blocks_to_try = 4;
  pin_block* block = current_block();
  pin_slot* slot = nullptr;
  for (int tried = 0; block != nullptr && slot == nullptr && tried < blocks_to_try; ++tried) {
    block = block->next;
    slot = block->free_slot();
  }
  if (slot == nullptr) {
    block = &add_block(block);
    slot = block->slots;
  }
  os::write(os::thread_word::pins, block);
  os::mirror_acquire(slot);
  return *slot;
}

std::size_t add_pins(root_set& roots) noexcept {
  // Rows first: if a node has left the row we read, it is in its slot by now.
  std::size_t read = add_pin_rows(roots);
  pin_blocks.for_each([&](pin_block& block) {
    for (const pin_slot& slot : block.slots)
      if (const std::uintptr_t word = slot.word()) roots.add_exact(word);
    mirror_reading(block);
    read += std::size(block.slots);
    release_if_empty_orphan(block);
  });
  os::mirror_acquire(&pin_blocks);
  return read;
}

void trim_pin_blocks() noexcept {
  constexpr int blocks_to_try = 32;
  pin_block* const current = current_block();
  pin_block* before = current;
  for (int i = 0; current != nullptr && before->next != current && i < blocks_to_try; ++i) {
    if (is_empty(*before->next)) {
      give_back(*std::exchange(before->next, before->next->next));
    } else {
      before = before->next;
    }
  }
}

}  // namespace reclaim::detail
