// What holds under every policy.
#include <reclaim/policy/owner.hpp>

#include <tests/support/counted.hpp>
#include <tests/support/policies.hpp>
#include <tests/support/probe.hpp>
#include <tests/support/threads.hpp>

#include <array>
#include <memory>

namespace reclaim::test {
namespace {

using namespace std::chrono_literals;
using node = probe::node;

static_assert(policy<scan> && policy<epoch> && policy<hazard>);

template <class P>
class Policy : public ::testing::Test {
  void TearDown() override {
    EXPECT_TRUE(collect());
    EXPECT_EQ(counted::live, 0);
    EXPECT_EQ(stats().pending_bytes, 0U);
  }
};
TYPED_TEST_SUITE(Policy, policies, ::testing::internal::DefaultNameGenerator);

template <class P, class T = node>
using local_of = typename P::template local<T>;
template <class P, class T = node>
using pin_of = typename P::template pin<T>;

TYPED_TEST(Policy, RetiringNullDoesNothing) {
  const auto before = stats().retired;
  TypeParam::retire(nullptr);
  TypeParam::retire(static_cast<node*>(nullptr));
  EXPECT_EQ(stats().retired, before);
}

TYPED_TEST(Policy, LocalHoldsItsNodeUntilTheScopeEnds) {
  probe target;
  actor reader{[&](actor& self) {
    {
      const typename TypeParam::scope in;
      const local_of<TypeParam> held{target.root};
      self.pause();
    }
    self.pause();
  }};
  target.retire<TypeParam>();
  collect(20ms);
  EXPECT_EQ(target.frees(), 0);
  reader.resume();
  EXPECT_TRUE(collect());
  EXPECT_EQ(target.frees(), 1);
}

TYPED_TEST(Policy, CopyOfALocalHoldsAfterTheOriginalMovesOn) {
  probe first;
  probe second;
  actor reader{[&](actor& self) {
    const typename TypeParam::scope in;
    std::array<local_of<TypeParam>, 2> held;
    held[0].load(first.root);
    held[1] = held[0];
    held[0].load(second.root);
    self.pause();
  }};
  first.retire<TypeParam>();
  second.retire<TypeParam>();
  collect(20ms);
  EXPECT_EQ(first.frees() + second.frees(), 0);
}

TYPED_TEST(Policy, LocalKeepsTheTag) {
  node target;
  const link<node> root{tagged{&target, 3}};
  const typename TypeParam::scope in;
  const local_of<TypeParam> held{root};
  EXPECT_EQ(held.get(), &target);
  EXPECT_EQ(held.tag(), 3U);
  EXPECT_EQ(held.value(), root.load());
}

TYPED_TEST(Policy, PinOutlivesItsThreadAndIsSharedByCopies) {
  probe target;
  pin_of<TypeParam> first;
  on_threads(1, [&](int) { first = pin_of<TypeParam>{target.root}; });
  target.retire<TypeParam>();
  auto copy = std::make_unique<pin_of<TypeParam>>(first);
  first.reset();
  EXPECT_TRUE(collect());
  EXPECT_EQ(target.frees(), 0);
  EXPECT_EQ(copy->get(), target.address());
  on_threads(1, [&](int) { copy.reset(); });
  EXPECT_TRUE(collect());
  EXPECT_EQ(target.frees(), 1);
}

TYPED_TEST(Policy, TenThousandPinsOnOneThread) {
  std::vector<pin_of<TypeParam, counted>> pins;
  for (long i = 0; i < 10'000; ++i) {
    std::atomic<counted*> root{new counted{i}};
    pins.emplace_back(root);
    TypeParam::retire(root.exchange(nullptr));
  }
  EXPECT_TRUE(collect());
  EXPECT_EQ(counted::live, 10'000);
  EXPECT_EQ(pins[1234]->value(), 1234);
}

TYPED_TEST(Policy, FollowFromAPinAlwaysAsks) {
  probe first;
  probe second;
  first.address()->next = second.address();
  const pin_of<TypeParam> from{first.root};
  const typename TypeParam::scope in;
  local_of<TypeParam> at;
  EXPECT_FALSE(at.follow(from, from->next, [] { return false; }));
  EXPECT_FALSE(at);
  EXPECT_TRUE(at.follow(from, from->next, [] { return true; }));
  EXPECT_EQ(at.get(), second.address());
}

TYPED_TEST(Policy, DeletersMayHaveState) {
  auto calls = std::make_shared<int>(0);
  int small_calls = 0;
  TypeParam::retire(new counted{1}, [calls, owned = std::make_unique<int>()](counted* done) {
    ++*calls;
    delete done;
  });
  TypeParam::retire(new counted{2}, [&small_calls](counted* done) {
    ++small_calls;
    delete done;
  });
  collect();
  EXPECT_EQ(*calls, 1);
  EXPECT_EQ(calls.use_count(), 1);
  EXPECT_EQ(small_calls, 1);
}

TYPED_TEST(Policy, RetiringABaseCoversTheCompleteObject) {
  struct left {
    virtual ~left() = default;
    counted value{1};
  };
  struct right {
    virtual ~right() = default;
  };
  struct both : left, right {};
  std::atomic<both*> root{new both};
  pin_of<TypeParam, both> held{root};
  TypeParam::retire(static_cast<right*>(root.exchange(nullptr)));
  collect();
  EXPECT_EQ(counted::live, 1);
}

TYPED_TEST(Policy, CollectTakesOverFromIdleAndExitedThreads) {
  const auto retire_three = [] {
    const defer_deleters only_record;
    for (long i = 0; i < 3; ++i) TypeParam::retire(new counted{i});
  };
  actor idle{[&](actor& self) {
    retire_three();
    self.pause();
  }};
  on_threads(3, [&](int) { retire_three(); });
  EXPECT_EQ(counted::live, 12);
  EXPECT_EQ(collect().freed, 12U);
  EXPECT_EQ(counted::live, 0);
}

TYPED_TEST(Policy, HugeNodesStartARoundByTheirBytes) {
  for (long i = 0; i < 10; ++i) {
    TypeParam::retire(new counted{i}, std::default_delete<counted>{}, std::size_t{64} << 20);
    EXPECT_EQ(counted::live, 0);
  }
}

TYPED_TEST(Policy, RareRetiresStartARoundByTheirAge) {
  for (long i = 0; i < 40; ++i) TypeParam::retire(new counted{i});
  std::this_thread::sleep_for(150ms);
  for (long i = 0; i < 16; ++i) TypeParam::retire(new counted{i});
  EXPECT_LT(counted::live, 40);
}

TYPED_TEST(Policy, ChainOfDeletersRunsAtConstantDepth) {
  struct chain {
    long left;
    std::uintptr_t* lowest;
    ~chain() {
      *lowest = std::min(*lowest, detail::frame_address());
      if (left == 0) return;
      TypeParam::retire(new (std::nothrow) chain{left - 1, lowest});
      EXPECT_FALSE(collect());
    }
  };
  std::uintptr_t lowest = detail::frame_address();
  TypeParam::retire(new chain{20'000, &lowest});
  EXPECT_TRUE(collect());
  EXPECT_EQ(stats().pending_bytes, 0U);
  EXPECT_LT(detail::frame_address() - lowest, 32U << 10);
}

TYPED_TEST(Policy, BacklogIsFreedInSmallSteps) {
  {
    const defer_deleters backlog;
    for (long i = 0; i < 100'000; ++i) TypeParam::retire(new counted{i});
  }
  long most_in_one_call = 0;
  for (long i = 0; i < 200'000; ++i) {
    const long before = counted::live;
    TypeParam::retire(new counted{i});
    most_in_one_call = std::max(most_in_one_call, before - counted::live);
  }
  EXPECT_LT(most_in_one_call, 200);
  EXPECT_LT(counted::live, 50'000);
}

TYPED_TEST(Policy, NodesWhoseDeletersRetireChildrenDoNotPileUp) {
  long peak = 0;
  for (int i = 0; i < 200'000; ++i) {
    TypeParam::retire(new counted{4}, [](counted* parent) {
      for (long left = parent->value(); left > 0; --left) TypeParam::retire(new counted{0});
      delete parent;
    });
    peak = std::max<long>(peak, counted::live);
  }
  EXPECT_LT(peak, 50'000);
}

TYPED_TEST(Policy, OwnerDestroysItsNodesPastAStalledReaderButNotPastAPin) {
  std::atomic<counted*> stale{new counted{1}};
  std::atomic<counted*> pinned{new counted{2}};
  std::atomic<counted*> linked{new counted{3}};
  actor reader{[&](actor& self) {
    const typename TypeParam::scope in;
    [[maybe_unused]] counted* volatile dead_word = stale.load();
    self.pause();
  }};
  const pin_of<TypeParam, counted> retired_pin{pinned};
  const pin_of<TypeParam, counted> linked_pin{linked};
  {
    owner<TypeParam> nodes;
    on_threads(1, [&](int) { nodes.retire(stale.exchange(nullptr)); });
    nodes.retire(pinned.exchange(nullptr));
    const auto last = nodes.close();
    last.dispose(linked.exchange(nullptr));
    last.dispose(new counted{4});
  }
  EXPECT_EQ(counted::live, 2);
  EXPECT_EQ(retired_pin->value() + linked_pin->value(), 5);
}

TYPED_TEST(Policy, ReadersNeverSeeAFreedNode) {
  const with_settings tiny{tiny_bags};
  std::atomic<counted*> root{new counted{0}};
  on_threads(4, [&](int index) {
    for (long i = 0; i < 20'000; ++i) {
      if (index % 2 == 0) TypeParam::retire(root.exchange(new counted{i}));
      const pin_of<TypeParam, counted> pinned{root};
      const typename TypeParam::scope in;
      const local_of<TypeParam, counted> held{root};
      EXPECT_GE(held->value() + pinned->value(), 0);
    }
  });
  TypeParam::retire(root.load());
}

}  // namespace
}  // namespace reclaim::test
