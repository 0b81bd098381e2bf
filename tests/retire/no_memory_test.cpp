// The library's own records come from `posix_memalign`, which this program makes fail.
#include <reclaim/containers/hash_map.hpp>

#include <tests/support/counted.hpp>
#include <tests/support/fresh_process.hpp>
#include <tests/support/policies.hpp>
#include <tests/support/probe.hpp>
#include <tests/support/threads.hpp>

#include <malloc.h>

namespace {
constinit std::atomic<long> allowance{-1};
}

extern "C" int posix_memalign(void** out, std::size_t align, std::size_t bytes) noexcept {
  if (allowance == 0) return ENOMEM;
  if (allowance > 0) --allowance;
  *out = memalign(align, bytes);
  return 0;
}

namespace reclaim::test {
namespace {

using namespace std::chrono_literals;

TEST(NoMemory, FirstUseThrowsAndCanBeRetried) {
  in_fresh_process([] {
    probe target;
    int failures = 0;
    for (bool done = false; !done;) {
      allowance = 1;
      try {
        const pin<probe::node> held{target.root};
        reclaim::scan::reserve();
        done = true;
      } catch (const std::bad_alloc&) {
        ++failures;
      }
    }
    EXPECT_GE(failures, 3);
  });
}

TEST(NoMemory, RetireThatThrowsLeavesTheNodeWithTheCaller) {
  scan::reserve();
  allowance = 0;
  long retired = 0;
  {
    const defer_deleters pile_up;
    for (;; ++retired) {
      auto* node = new counted{retired};
      try {
        retire(node);
      } catch (const std::bad_alloc&) {
        delete node;
        break;
      }
    }
  }
  EXPECT_GE(retired, 64);
  EXPECT_EQ(counted::live, retired);
  allowance = -1;
  EXPECT_TRUE(collect());
  EXPECT_EQ(counted::live, 0);
}

// Making one retires until there is no memory to retire any more.
struct spendthrift : counted {
  explicit spendthrift(long number) : counted{number} {
    if (number == 0) return;
    allowance = 0;
    for (bool spent = false; !spent;) {
      auto node = std::make_unique<long>();
      try {
        retire(node.get());
        static_cast<void>(node.release());  // NOLINT(bugprone-unused-return-value)
      } catch (const std::bad_alloc&) {
        spent = true;
      }
    }
  }
};

TEST(NoMemory, AValueThatUsesUpTheReserveLosesNoEntryOfAHashMap) {
  {
    const defer_deleters pile_up;
    hash_map<int, spendthrift> map;
    map.insert(1, 0);
    EXPECT_THROW(map.insert_or_assign(1, 1), std::bad_alloc);
    allowance = -1;
    EXPECT_EQ(map.find(1)->second.value(), 0);
  }
  EXPECT_TRUE(collect());
  EXPECT_EQ(counted::live, 0);
}

TEST(NoMemory, AnIteratorThatCannotPinItsEntryIsLeftAtTheEnd) {
  hash_map<std::string, int> map;
  map.insert("key", 1);
  auto at = map.begin();
  std::vector<hash_map<std::string, int>::handle> every_slot;
  allowance = 0;
  EXPECT_THROW(for (;;) every_slot.push_back(map.find("key")), std::bad_alloc);
  EXPECT_THROW(at++, std::bad_alloc);
  allowance = -1;
  EXPECT_TRUE(at == map.end());
}

TEST(NoMemory, CollectFreesNothingEarlyAndLosesNothing) {
  for (long allowed = 0; allowed < 6; ++allowed) {
    in_fresh_process([&] {
      probe held;
      actor reader{[&](actor& self) {
        const scope in;
        const local<probe::node> at{held.root};
        self.pause();
      }};
      {
        const defer_deleters only_record;
        held.retire();
        retire(new counted{1});
      }
      allowance = allowed;
      collect(15ms);
      allowance = -1;
      EXPECT_EQ(held.frees(), 0);
      reader.finish();
      EXPECT_TRUE(collect());
      EXPECT_EQ(held.frees(), 1);
      EXPECT_EQ(counted::live, 0);
    });
  }
}

}  // namespace
}  // namespace reclaim::test
