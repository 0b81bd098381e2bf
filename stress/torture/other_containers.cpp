#include <reclaim/containers/cell.hpp>
#include <reclaim/containers/queue.hpp>
#include <reclaim/containers/stack.hpp>

#include <stress/harris_list.hpp>
#include <stress/torture/workload.hpp>

namespace reclaim::stress {
namespace {

// What goes in comes out once. Bursts cross the ends of the container's arrays.
template <class Sequence>
class sequence_workload : public workload {
  using value = typename Sequence::value_type;

 public:
  explicit sequence_workload(dice& random) : longest_burst_{std::uint64_t{1} << random.below(8)} {}

  std::unique_ptr<keepsake> operate(dice& random) override {
    const bool pushing = random.below(16) < 7;
    for (auto burst = 1 + random.below(longest_burst_); burst != 0; --burst) {
      if (pushing) {
        const std::uint64_t number = random.seed();
        inside_.add(number);
        sequence_.push(value{number});
      } else if (!sequence_.consume_one(take_)) {
        break;
      }
    }
    if constexpr (requires { sequence_.consume_all_atomic(take_); })
      if (random.one_in(256)) sequence_.consume_all_atomic(take_);
    return nullptr;
  }

  void audit() override {
    sequence_.consume_all(take_);
    require(inside_.get() == 0, "an element was lost or came out twice");
    sequence_.push(value{});  // For the destructor.
  }

 private:
  Sequence sequence_;
  std::uint64_t longest_burst_;
  total inside_;
  struct {
    total& inside;
    void operator()(const value& popped) const { inside.subtract(number_of(popped)); }
  } take_{inside_};
};

template <class Policy>
class cell_workload : public workload {
 public:
  explicit cell_workload(dice&) {}

  std::unique_ptr<keepsake> operate(dice& random) override {
    if (random.one_in(2))
      return keep(cell_.read(), [](const auto& held) { return held->number(); });
    cell_.update([](const element& old) { return element{old.number() + 1}; });
    updates_.add(1);
    return nullptr;
  }

  void audit() override { require(cell_.read()->number() == updates_.get(), "an update was lost"); }

 private:
  cell<element, Policy> cell_;
  total updates_;
};

template <class Policy>
class list_workload : public workload {
 public:
  explicit list_workload(dice& random) : keys_{std::uint64_t{4} << random.below(6)} {}

  std::unique_ptr<keepsake> operate(dice& random) override {
    const std::uint64_t key = random.below(keys_);
    switch (random.below(3)) {
      case 0: size_.add(list_.insert(key)); break;
      case 1: size_.subtract(list_.erase(key)); break;
      default: require(!list_.contains(keys_), "a list made up a key");
    }
    return nullptr;
  }

  void audit() override {
    for (std::uint64_t key = 0; key < keys_; ++key) size_.subtract(list_.contains(key));
    require(size_.get() == 0, "a list lost or gained a key");
  }

 private:
  harris_list<Policy> list_;
  std::uint64_t keys_;
  total size_;
};

template <class Policy>
void add_under(workload_kinds& all) {
  add_workload<sequence_workload<queue<element, Policy>>, Policy>(all, "queue");
  add_workload<sequence_workload<stack<element, Policy>>, Policy>(all, "stack");
  add_workload<sequence_workload<queue<std::uint64_t, Policy>>, Policy>(all, "queue_of_words");
  add_workload<sequence_workload<stack<std::uint64_t, Policy>>, Policy>(all, "stack_of_words");
  add_workload<cell_workload<Policy>, Policy>(all, "cell");
  if constexpr (Policy::walks_unlinked_nodes)
    add_workload<list_workload<Policy>, Policy>(all, "harris_list");
}

}  // namespace

void add_other_containers(workload_kinds& all) {
  add_under<scan>(all);
  add_under<epoch>(all);
  add_under<hazard>(all);
}

}  // namespace reclaim::stress
