// Attached threads.
#pragma once

#include <reclaim/handshake/slot_table.hpp>
#include <reclaim/handshake/stance.hpp>
#include <reclaim/os/interrupt.hpp>
#include <reclaim/os/thread_words.hpp>

#include <atomic>
#include <cstdint>

namespace reclaim::detail {

struct participant;
struct posted_work;

struct alignas(cache_line) thread_record : table_slot, os::native_thread {
  // The edition of the round channel on which an interrupt is in flight, or 0. Set by the one
  // requester that may send; cleared by the handler, or by that requester if it sends nothing.
  std::atomic<std::uint32_t> signalled{0};
  std::atomic<participant*> wanted{nullptr};  // Whom that interrupt is for.
  std::atomic<bool> interruptible{true};
  bool dodging = false;  // See `dodge_interrupt`.

  // Two of the thread's words. Others write to them during a `thread_visit`.
  volatile std::atomic<std::uintptr_t>* attention = nullptr;
  volatile std::atomic<std::uintptr_t>* bound_size = nullptr;

  participant* own = nullptr;    // For the stack that the thread started on.
  participant* spare = nullptr;  // For its next scope on an unknown stack.
  std::atomic<posted_work*> posted{nullptr};

  stance posture;

  // What requesters write, on a line that the thread does not read.
  alignas(cache_line) std::atomic<std::uint32_t> visitors{0};
  static constexpr std::uint32_t alive = 1;
  static constexpr std::uint32_t one_visitor = 2;
  std::atomic<std::uint64_t> generation{0};  // New for each thread that has the record.
  claim requests;                            // See hold.hpp.
  std::uint32_t handshake_edition = 0;       // Of the last interrupt, under that claim.
};

extern slot_table<thread_record> threads;

inline thread_record* this_thread_if_attached() noexcept {
  return static_cast<thread_record*>(os::read<os::thread_word::thread, os::native_thread*>());
}

// Attaches the calling thread if need be. Throws `std::bad_alloc`.
thread_record& attached_thread();

// Keeps a thread from finishing its exit, so that its words and its id stay good. False if it has
// gone already.
class thread_visit {
 public:
  explicit thread_visit(thread_record* thread) noexcept : thread_{thread} {
    // Sequentially consistent: pairs with `attach`, which fills the record in.
    if (thread_ != nullptr)
      alive_ =
          (thread_->visitors.fetch_add(thread_record::one_visitor) & thread_record::alive) != 0;
  }
  thread_visit(const thread_visit&) = delete;
  thread_visit& operator=(const thread_visit&) = delete;
  ~thread_visit() {
    // Release: pairs with the wait in `detach`.
    if (thread_ != nullptr)
      thread_->visitors.fetch_sub(thread_record::one_visitor, std::memory_order_release);
  }

  // For the child of a fork, which has already forgotten every visit.
  void abandon() noexcept { thread_ = nullptr; }

  explicit operator bool() const noexcept { return alive_; }
  thread_record& operator*() const noexcept { return *thread_; }
  thread_record* operator->() const noexcept { return thread_; }

 private:
  thread_record* thread_;
  bool alive_ = false;
};

// The id of the thread that ran it last; 0 if that has exited.
std::uint64_t carrier_id(const participant& member) noexcept;

}  // namespace reclaim::detail
