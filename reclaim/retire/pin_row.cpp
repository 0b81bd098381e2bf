#include <reclaim/os/failure.hpp>
#include <reclaim/os/memory.hpp>
#include <reclaim/os/sanitizers.hpp>
#include <reclaim/os/thread.hpp>
#include <reclaim/os/thread_words.hpp>
#include <reclaim/retire/pin_row.hpp>
#include <reclaim/roots/root_set.hpp>

#include <array>

namespace reclaim::detail {

constinit slot_table<pin_row::record> pin_rows;

namespace {

// A thread keeps a few empty rows, as taking one from the table writes a line that all threads
// share. A walk needs two, and so does one that is nested in it.
struct spare_rows {
  std::uint64_t thread = os::this_thread_id();
  std::array<pin_row::record*, 4> rows{};
  std::size_t count = 0;
};

void mirror_reading(const pin_row::record& row) noexcept {
  if (!os::races_are_watched()) return;
  os::mirror_acquire(&row.size);
  for (const auto& node : row.nodes) os::mirror_acquire(&node);
}

void give_back(pin_row::record& empty) noexcept {
  mirror_reading(empty);
  os::mirror_release(&pin_rows);
  empty.release();
}

spare_rows* spares_if_any() noexcept { return os::read<os::thread_word::pin_rows, spare_rows*>(); }

void drop_spares() noexcept {
  spare_rows* const spares = spares_if_any();
  if (spares == nullptr) return;
  os::clear(os::thread_word::pin_rows);
  while (spares->count > 0) give_back(*spares->rows[--spares->count]);
  os::deallocate(spares);
}

spare_rows& own_spares() {
  if (spare_rows* const spares = spares_if_any()) return *spares;
  os::at_thread_exit(drop_spares);
  os::settle_barrier();  // Or `publish` would fence in full until something was retired.
  auto* const made = os::create<spare_rows>();
  if (made == nullptr) throw_bad_alloc();
  os::write(os::thread_word::pin_rows, made);
  return *made;
}

}  // namespace

pin_row::record* pin_row::take_record() {
  spare_rows& spares = own_spares();
  record* const row = spares.count > 0 ? spares.rows[--spares.count] : pin_rows.acquire();
  if (row == nullptr) throw_bad_alloc();
  // Relaxed: the taker serves only to name the thread in `why_held`.
  row->taker.store(spares.thread, std::memory_order_relaxed);
  return row;
}

void pin_row::recycle(record& empty) noexcept {
  spare_rows* const spares = spares_if_any();
  if (spares == nullptr || spares->count == spares->rows.size()) return give_back(empty);
  spares->rows[spares->count++] = &empty;
}

std::size_t add_pin_rows(root_set& roots) noexcept {
  std::size_t read = 0;
  pin_rows.for_each([&](const pin_row::record& row) {
    read += cache_line / sizeof(void*);
    row.for_each([&](std::uintptr_t node) {
      roots.add_exact(node);
      ++read;
    });
    mirror_reading(row);
  });
  os::mirror_acquire(&pin_rows);
  return read;
}

}  // namespace reclaim::detail
