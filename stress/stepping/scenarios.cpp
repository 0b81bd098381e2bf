// Each disturbance retires every node that its operation could be using.
#include <reclaim/containers/cell.hpp>
#include <reclaim/containers/hash_map.hpp>
#include <reclaim/containers/ordered_map.hpp>
#include <reclaim/containers/queue.hpp>
#include <reclaim/containers/stack.hpp>
#include <reclaim/policy/hazard.hpp>

#include <stress/harris_list.hpp>
#include <stress/stepping/scenarios.hpp>

#include <coroutine>

namespace reclaim::stress {
namespace {

using word = std::uint64_t;

// The subject is never destroyed: each process ends with its operation.
template <class Subject, void (Subject::*Operation)()>
scenario::parts prepare() {
  auto* subject = new Subject;
  return {[subject] { (subject->*Operation)(); }, [subject] { subject->disturb(); }};
}

// It is suspended before its body, so its frame is on the heap.
struct coroutine {
  struct promise_type {
    coroutine get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

// Each key's value is its number.
template <class Map, word Keys>
class map_subject {
  using key = typename Map::key_type;
  using value = typename Map::mapped_type;
  static constexpr word chosen = Keys / 2;

 public:
  map_subject() {
    for (word number = 0; number < Keys; ++number) map_.insert(key_for<key>(number), number);
  }

  void get() {
    if (const auto found = map_.get(present_)) check(*found);
  }
  void find() {
    if (const auto found = map_.find(present_)) check(found->second);
  }
  void get_in_a_coroutine() { getter_.handle.resume(); }
  void insert() { map_.insert(std::move(absent_), Keys); }
  void assign() { map_.insert_or_assign(present_, chosen); }
  void erase() { map_.erase(present_); }
  void iterate() {
    auto at = map_.begin();
    for (int step = 0; step < 2 && at != map_.end(); ++step, ++at)
      require(number_of(at->second) < Keys, "an iterator made up an entry");
  }

  void disturb() {
    if constexpr (requires { map_.reserve(0); }) map_.reserve(4 * map_.capacity());
    for (word number = 0; number < Keys; ++number) map_.erase(key_for<key>(number));
  }

 private:
  static void check(const value& found) { require(number_of(found) == chosen, "a wrong value"); }

  // In a loop, where clang gives up on keeping variables whose address escapes out of the frame.
  coroutine get_again_and_again() {
    for (;;) {
      if (const auto found = map_.get(present_)) check(*found);
      co_await std::suspend_always{};
    }
  }

  Map map_;
  coroutine getter_ = get_again_and_again();
  key present_ = key_for<key>(chosen);
  key absent_ = key_for<key>(Keys);
};

struct all_collide {
  std::size_t operator()(word) const { return 0; }
};

// Another key takes the slot that is being read. Each key is its own value.
template <class Equal>
class slot_reuse {
 public:
  slot_reuse() { map_.insert(1, 1); }

  void get() { require(map_.get(1).value_or(1) == 1, "a key has another key's value"); }
  void iterate() {
    for (const auto& [key, value] : map_) require(key == value, "an iterator made up an entry");
  }
  void disturb() {
    map_.erase(1);
    map_.insert(2, 2);
    retire(new word);
  }

 private:
  hash_map<word, word, scan, all_collide, Equal> map_{100};
};

// The last key lies in an overflow cell, which stays linked while its entry is replaced. Under
// `hazard` nothing holds an entry between the load of its address and the store to a pin.
class overflowing_hash {
 protected:
  static constexpr word last = detail::hashing::bucket_slots;

 public:
  overflowing_hash() {
    for (word number = 0; number <= last; ++number) map_.insert(number, number);
  }

  void iterate() {
    const scope in;  // With the retire below, it gives the stepper the snapshot that it looks for.
    const auto first = map_.begin();
    require(first->second.number() == last, "the walk did not begin at the overflow cell");
  }
  void disturb() {
    map_.insert_or_assign(last, last);
    retire(new word);
  }

 protected:
  hash_map<word, element, hazard, all_collide> map_;
};

// The bucket moves instead, and its old cell goes on naming an entry that is then erased.
struct moved_overflow : overflowing_hash {
  void iterate() {
    const scope in;
    require(map_.begin()->second.number() <= last, "an iterator made up an entry");
  }
  void disturb() {
    map_.reserve(4 * map_.capacity());
    map_.erase(last);
    retire(new word);
  }
};

// With `Count` at the size of the first array, a push adds an array; one more, and a pop drops one.
template <class Sequence, word Count, word Popped = 0>
class sequence_subject {
 public:
  sequence_subject() {
    for (word i = 0; i < Count; ++i) sequence_.push(mark);
    for (word i = 0; i < Popped; ++i) pop();
  }

  void push() { sequence_.push(mark); }
  void pop() {
    if (word popped = 0; sequence_.pop(popped)) require(popped == mark, "a wrong element");
  }

  void disturb() {
    for (word i = 0; i < 4 * first_array; ++i) push();
    if constexpr (requires { sequence_.consume_all_atomic([](word) {}); }) {
      sequence_.consume_all_atomic([](word) {});
    } else {
      sequence_.consume_all([](word) {});
    }
  }

 private:
  static constexpr word first_array = 32;
  static constexpr word mark = 0x600d;
  Sequence sequence_;
};

// A push that stalls, is dropped and then finishes must never look finished to a consumer.
struct stalled_push {
  detail::turnstile entry;
  detail::turnstile::state claim = entry.peek();

  stalled_push() { require(entry.try_claim_push(claim, 1), "an idle turnstile refused a claim"); }
  void look() {
    const scope in;
    detail::turnstile::state seen{};
    require(!entry.peek_idle(seen), "a dropped push looked finished");
  }
  void disturb() {
    detail::contention turns;
    entry.enter(turns);
    require(!entry.finish_push(claim), "a stalled push was kept");
    retire(new word);
  }
};

template <class Policy>
struct cell_under {
  cell<element, Policy> value;

  void read() { require(value.read()->number() <= 1, "a wrong value"); }
  void read_in_a_scope() {
    const scope in;
    read();
  }
  void update() {
    value.update([](const element& old) { return element{old.number() + 1}; });
  }
  void disturb() { value.store(element{1}); }
};

struct copied_cell_subject {
  struct twins {
    word first, second;
  };
  cell<twins> value{twins{0, 0}};

  void read() {
    const twins seen = value.get();
    require(seen.first == seen.second, "a torn value");
  }
  void disturb() {
    value.store({1, 1});
    retire(new word);
  }
};

struct list_subject {
  static constexpr word keys = 3;
  harris_list<scan> list;

  list_subject() {
    for (word key = 0; key < keys; ++key) list.insert(key);
  }
  void contains() { require(!list.contains(keys), "a list made up a key"); }
  void erase() { list.erase(keys - 1); }
  void disturb() {
    for (word key = 0; key <= keys; ++key) list.erase(key);
  }
};

// Code in which optimisers are known to lose sight of a pointer.
struct bare_subject {
  struct node {
    std::unique_ptr<word[]> buffer{new word[4]{1, 1, 1, 1}};
    word cells[4]{1, 1, 1, 1};
  };
  std::atomic<node*> root{new node};
  volatile std::size_t base = std::size_t{1} << 20;
  volatile std::size_t count = 4;

  template <class Read>
  void sum_to_four(Read read) {
    word sum = 0;
    {
      const scope in;
      const local<node> held{root};
      if (!held) return;
      for (std::size_t first = base, end = first + count, i = first; i < end; ++i)
        sum += read(*held, i - first);
    }
    require(sum == 4, "a wrong sum");
  }

  void read_own_buffer() {
    sum_to_four([](const node& held, std::size_t i) { return held.buffer[i]; });
  }
  void index_from_a_base() {
    sum_to_four([](const node& held, std::size_t i) { return held.cells[i]; });
  }

  [[gnu::noinline]] void read_in_a_new_frame() { read_own_buffer(); }
  void enter_by_the_slow_path() {
    volatile char descent[48 << 10];
    descent[0] = 0;
    read_in_a_new_frame();
    descent[1] = descent[0];
  }

  // In assembly, as unoptimised code would leave plain copies on the stack.
  void hide_the_root() {
    const scope in;
    word disguised = 0;
    asm volatile("movq %1, %0; notq %0; nop" : "=r"(disguised) : "m"(root) : "memory");
    if (const auto* held = reinterpret_cast<const node*>(~disguised)) count = held->cells[0];
  }

  void disturb() { retire(root.exchange(nullptr)); }
};

using hash_of_nodes = map_subject<hash_map<std::string, element>, 2>;
using hash_of_text = map_subject<hash_map<std::string, word>, 2>;
using hash_of_words = map_subject<hash_map<word, word>, 8>;
using tree_of_nodes = map_subject<ordered_map<std::string, element>, 2>;
using tree_of_text = map_subject<ordered_map<std::string, word>, 40>;
using tree_of_words = map_subject<ordered_map<word, word>, 100>;
using cell_subject = cell_under<scan>;
using hazard_cell = cell_under<hazard>;
using reused_slot = slot_reuse<std::equal_to<>>;
using reused_slot_and_own_equal = slot_reuse<decltype([](word a, word b) { return a == b; })>;
using short_queue = sequence_subject<queue<word>, 2>;
using full_queue = sequence_subject<queue<word>, 32>;
using spent_queue = sequence_subject<queue<word>, 33, 32>;
using short_stack = sequence_subject<stack<word>, 2>;
using full_stack = sequence_subject<stack<word>, 32>;
using spent_stack = sequence_subject<stack<word>, 33, 1>;

#define SCENARIO(subject, operation) \
  {#subject "/" #operation, prepare<subject, &subject::operation>}
#define SCOPELESS_SCENARIO(subject, operation) \
  {#subject "/" #operation, prepare<subject, &subject::operation>, false}
#define MAP_SCENARIOS(subject)                                                \
  SCENARIO(subject, get), SCENARIO(subject, find), SCENARIO(subject, insert), \
      SCENARIO(subject, assign), SCENARIO(subject, erase), SCENARIO(subject, iterate)

constexpr scenario safe[] = {
    SCENARIO(bare_subject, read_own_buffer),
    SCENARIO(bare_subject, index_from_a_base),
    SCENARIO(bare_subject, enter_by_the_slow_path),
    SCENARIO(list_subject, contains),
    SCENARIO(list_subject, erase),
    SCOPELESS_SCENARIO(cell_subject, read),
    SCENARIO(cell_subject, read_in_a_scope),
    SCOPELESS_SCENARIO(cell_subject, update),
    SCOPELESS_SCENARIO(hazard_cell, read),
    SCOPELESS_SCENARIO(copied_cell_subject, read),
    SCENARIO(short_queue, push),
    SCENARIO(short_queue, pop),
    SCENARIO(full_queue, push),
    SCENARIO(spent_queue, pop),
    SCENARIO(stalled_push, look),
    SCENARIO(short_stack, push),
    SCENARIO(short_stack, pop),
    SCENARIO(full_stack, push),
    SCENARIO(spent_stack, pop),
    MAP_SCENARIOS(hash_of_nodes),
    MAP_SCENARIOS(hash_of_text),
    SCENARIO(hash_of_text, get_in_a_coroutine),
    MAP_SCENARIOS(hash_of_words),
    SCENARIO(overflowing_hash, iterate),
    SCENARIO(moved_overflow, iterate),
    SCENARIO(reused_slot, get),
    SCENARIO(reused_slot, iterate),
    SCENARIO(reused_slot_and_own_equal, get),
    MAP_SCENARIOS(tree_of_nodes),
    SCENARIO(tree_of_text, get),
    SCENARIO(tree_of_text, get_in_a_coroutine),
    MAP_SCENARIOS(tree_of_words),
};

}  // namespace

std::span<const scenario> safe_scenarios() { return safe; }

const scenario hidden_root = SCENARIO(bare_subject, hide_the_root);

}  // namespace reclaim::stress
