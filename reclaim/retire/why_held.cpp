#include <reclaim/handshake/round.hpp>
#include <reclaim/handshake/thread_record.hpp>
#include <reclaim/handshake/word_buffer.hpp>
#include <reclaim/os/thread.hpp>
#include <reclaim/retire/collect.hpp>
#include <reclaim/retire/pin_row.hpp>
#include <reclaim/retire/pin_slots.hpp>
#include <reclaim/retire/stats.hpp>
#include <reclaim/retire/why_held.hpp>

#include <sstream>

namespace reclaim {

using namespace detail;
using place = holder::place;

namespace {

holder make_holder(place where, std::uint64_t thread, const std::string& what) {
  return {where, thread,
          "thread " + std::to_string(thread) + " \"" + os::thread_name(thread) + "\" " + what};
}

holder holder_in_snapshot(std::uint64_t thread, const word_buffer& buffer, std::uintptr_t word) {
  const std::uintptr_t from = word >> arch::address_bits;
  if (from < origin::vector_register)
    return make_holder(place::general_register, thread,
                       std::string{"holds it in register "} + snapshot::register_name(from));
  if (from == origin::vector_register)
    return make_holder(place::vector_register, thread, "holds it in a vector register");
  std::ostringstream what;
  what << "holds it in a stack word";
  if (from >= origin::first_stack_word)
    what << " at 0x" << std::hex
         << buffer.stack_start.load() + (from - origin::first_stack_word) * sizeof word;
  return make_holder(place::stack_word, thread, what.str());
}

}  // namespace

std::vector<holder> why_held(const volatile void* node, std::size_t bytes) {
  const auto offset_of = [&](std::uintptr_t word) {
    return (word & arch::address_mask) -
           (reinterpret_cast<std::uintptr_t>(node) & arch::address_mask);
  };
  constexpr nanoseconds patience = 250 * millisecond;
  const round_number round = current_round() + 1;
  const bool scan_answered = await_readers(domain::scan, patience);
  const bool epoch_answered = await_readers(domain::epoch, patience);

  std::vector<holder> holders;
  participants.for_each_listed([&](participant& member) {
    if (round_cleared_by(domain::scan, member) >= round) return;
    const std::size_t before = holders.size();
    const auto visit = [&](const word_buffer& buffer, std::uintptr_t word) {
      if (offset_of(word) <= bytes)
        holders.push_back(holder_in_snapshot(carrier_id(member), buffer, word));
    };
    const nanoseconds deadline = os::deadline_after(patience);
    while (member.covered.load() / 2 >= round && !read_words(member, visit) && os::now() < deadline)
      holders.resize(before);
  });
  const auto add_if_pin = [&](std::uintptr_t word, std::uint64_t taker) {
    if (offset_of(word) < bytes)
      holders.push_back(make_holder(place::pin, taker, "made a pin that holds it"));
  };
  pin_rows.for_each([&](const pin_row::record& row) {
    row.for_each([&](std::uintptr_t word) { add_if_pin(word, row.taker.load()); });
  });
  pin_blocks.for_each([&](const pin_block& block) {
    for (const pin_slot& slot : block.slots) add_if_pin(slot.word(), block.taker.load());
  });
  if (!scan_answered || !epoch_answered)
    for (const laggard& silent : stats().lagging)
      holders.push_back(make_holder(place::silent, silent.thread_id, describe(silent.why)));
  return holders;
}

}  // namespace reclaim
