// What is particular to hashing: collisions, growth, and readers that stall in the middle of
// either.
#include <reclaim/containers/hash_map.hpp>

#include <gtest/gtest.h>
#include <reclaim/reclaim.hpp>

#include <algorithm>
#include <atomic>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <new>
#include <optional>
#include <random>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>
#include <unordered_map>
#include <utility>

#include <tests/containers/map_elements.hpp>
#include <tests/support/linearizability.hpp>

namespace reclaim::test {
enum class parity { even, odd, also_even };
}

template <>
struct std::equal_to<reclaim::test::parity> {
  bool operator()(reclaim::test::parity left, reclaim::test::parity right) const {
    return static_cast<int>(left) % 2 == static_cast<int>(right) % 2;
  }
};

namespace reclaim::test {
namespace {

using word = std::uint64_t;

// Runs on this thread inside every hash and comparison of the maps below.
thread_local std::function<void()>* interlude = nullptr;
thread_local word compared_with = 0;  // The stored key of the latest comparison.

class during_callbacks {
 public:
  explicit during_callbacks(std::function<void()> action) : action_(std::move(action)) {
    interlude = &action_;
  }
  ~during_callbacks() { interlude = nullptr; }

 private:
  std::function<void()> action_;
};

struct masked_hash {
  std::size_t operator()(word key) const {
    if (interlude) (*interlude)();
    return static_cast<std::size_t>(key & mask);
  }
  word mask = ~word{0};
};
constexpr masked_hash all_collide{0};

struct watched_equal {
  bool operator()(word stored, word sought) const {
    compared_with = stored;
    if (interlude) (*interlude)();
    return stored == sought;
  }
};

template <class V, class Policy>
using watched_map = hash_map<word, V, Policy, masked_hash, watched_equal>;

std::function<bool()> at_callback(int nth) {
  return [nth]() mutable { return --nth == 0; };
}

// Runs `operation` on another thread, which stops in the first callback where `now()` holds, for as
// long as `meanwhile` runs on this one.
void with_stall(const std::function<bool()>& now, const std::function<void()>& operation,
                const std::function<void()>& meanwhile) {
  std::atomic<bool> stalled{false}, resumed{false}, finished{false};
  std::thread other([&] {
    const during_callbacks stall([&] {
      if (stalled || !now()) return;
      stalled = true;
      while (!resumed) std::this_thread::yield();
    });
    operation();
    finished = true;
  });
  while (!stalled && !finished) std::this_thread::yield();
  EXPECT_TRUE(stalled);
  meanwhile();
  resumed = true;
  other.join();
}

template <class Map>
void fill(Map& map, word first, word last) {
  for (word key = first; key < last; ++key)
    EXPECT_TRUE(map.try_emplace(key, static_cast<int>(key)));
}

template <class Map>
void expect_exactly(const Map& map, word keys) {
  std::unordered_map<word, int> visits;
  for (const auto& entry : map) ++visits[entry.first];
  EXPECT_EQ(visits.size(), keys);
  EXPECT_EQ(map.size(), keys);
  for (word key = 0; key < keys; ++key) {
    ASSERT_EQ(visits[key], 1) << key;
    ASSERT_EQ(map.get(key), key);
  }
}

template <class Policy>
class HashMap : public testing::Test {};
using all_policies = testing::Types<scan, epoch, hazard>;
TYPED_TEST_SUITE(HashMap, all_policies);

TYPED_TEST(HashMap, MatchesUnorderedMapHoweverManyKeysCollide) {
  for (const word mask : {word{0}, word{3}, ~word{0}}) {
    SCOPED_TRACE(mask);
    watched_map<word, TypeParam> map(0, masked_hash{mask});
    std::unordered_map<word, word> model;
    std::mt19937_64 random(mask);
    for (word step = 0; step < 6000; ++step) {
      const word key = random() % (step / 10 + 1);
      switch (random() % 4) {
        case 0: ASSERT_EQ(map.insert(key, step), model.emplace(key, step).second); break;
        case 1:
          ASSERT_EQ(map.insert_or_assign(key, step), model.insert_or_assign(key, step).second);
          break;
        case 2: ASSERT_EQ(map.erase(key), model.erase(key) == 1); break;
        default:
          ASSERT_EQ(map.get(key), model.contains(key) ? std::optional(model[key]) : std::nullopt);
      }
      if (step % 2000 == 1999) map.reserve(map.capacity() + 1);
    }
    EXPECT_EQ(decltype(model)(map.begin(), map.end()), model);
  }
}

// Four keys compete for a bucket's last slot and its overflow list, while the bucket moves.
TYPED_TEST(HashMap, OverflowAndGrowthAreLinearizable) {
  using model = std::map<word, word>;
  for (word seed = 0; seed < 40; ++seed) {
    watched_map<word, TypeParam> map(0, all_collide);
    fill(map, 100, 115);
    history<model> calls;
    calls.run(3, [&](auto& thread) {
      std::mt19937_64 random(3 * seed + thread.index());
      const during_callbacks overlap([&] {
        if (random() % 64 == 0) std::this_thread::yield();
      });
      for (word step = 0; step < 12; ++step) {
        const word key = random() % 4, value = 100 * thread.index() + step + 1;
        if (step == 3 + 3 * thread.index()) map.reserve(map.capacity() + 1);
        if (const word choice = random() % 3; choice == 0) {
          thread.call(
              "assign", [&] { return map.insert_or_assign(key, value); },
              [=](model& m) { return m.insert_or_assign(key, value).second; });
        } else if (choice == 1) {
          thread.call(
              "erase", [&] { return map.erase(key); }, [=](model& m) { return m.erase(key) == 1; });
        } else {
          thread.call(
              "get", [&] { return map.get(key).value_or(0); },
              [=](model& m) { return m.contains(key) ? m[key] : 0; });
        }
      }
    });
    ASSERT_TRUE(calls.linearizable()) << seed;
  }
}

TYPED_TEST(HashMap, AHashThatThrowsDuringGrowthLeavesEveryKeyInPlace) {
  for (const word mask : {word{15}, ~word{0}}) {
    for (const int throwing_call : {1, 77, 200}) {
      watched_map<word, TypeParam> map(200, masked_hash{mask});
      fill(map, 0, 200);
      {
        int calls = 0;
        const during_callbacks fail([&] {
          if (++calls == throwing_call) throw std::runtime_error("hash");
        });
        EXPECT_THROW(map.reserve(1000), std::runtime_error);
      }
      expect_exactly(map, 200);
      if (throwing_call == 77) continue;  // This one is destroyed half moved.
      fill(map, 200, 1500);
      expect_exactly(map, 1500);
    }
  }
}

TYPED_TEST(HashMap, AThreadStalledInGrowthStopsNoReaderAndOnlyOneBucketsWriters) {
  watched_map<word, TypeParam> map(200);
  fill(map, 0, 200);
  // Half way through the move, and at its last bucket.
  for (const int nth : {100, 200}) {
    with_stall(
        at_callback(nth), [&] { map.reserve(map.capacity() + 1); },
        [&] { expect_exactly(map, 200); });
  }

  // With one bucket in use, the stalled thread holds a lock that a key of another hash cannot need.
  watched_map<word, TypeParam> lopsided(100'000, masked_hash{word{1} << 32});
  fill(lopsided, 0, 10);
  with_stall(
      at_callback(5), [&] { lopsided.reserve(200'000); },
      [&] { EXPECT_TRUE(lopsided.insert(word{1} << 32, 7)); });
  EXPECT_EQ(lopsided.get(word{1} << 32), 7U);
}

// Two keys take turns in one slot, so a reader that did not validate would pair them wrongly.
// `misread` looks at the map, in which each key is its own value, and says whether it saw
// otherwise.
template <class Map, class Misread>
void expect_whole_entries(word slots_before, Misread misread) {
  Map map(0, all_collide);
  fill(map, 2, 2 + slots_before);
  std::atomic<bool> done{false};
  std::thread writer([&] {
    // By the clock, so that a busy scheduler has time to put the two threads on different cores.
    const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(200);
    for (word turn = 0; turn % 256 != 0 || std::chrono::steady_clock::now() < end; ++turn) {
      map.insert(turn % 2, turn % 2);
      map.erase(turn % 2);
    }
    done = true;
  });
  word wrong = 0;
  while (!done) wrong += misread(map);
  writer.join();
  EXPECT_EQ(wrong, 0U);
}

// With keys of two words, the third slot has its key and its value on different cache lines, which
// widens the window.
struct wide {
  wide(word from) : low(from), high(from) {}
  operator word() const { return low; }
  word low, high;
};
using wide_map = hash_map<wide, word, scan, masked_hash, watched_equal>;

TEST(HashMapSlotReuse, ASearchNeverPairsAKeyWithAnothersValue) {
  expect_whole_entries<wide_map>(2, [](const auto& map) { return map.get(0).value_or(0) != 0; });
}

TEST(HashMapSlotReuse, NorDoesTheBranchFreeLookUp) {
  expect_whole_entries<hash_map<word, word, scan, masked_hash>>(
      0, [](const auto& map) { return map.get(0).value_or(0) != 0; });
}

TEST(HashMapSlotReuse, NorDoesAnIterator) {
  expect_whole_entries<wide_map>(2, [](const auto& map) {
    return std::ranges::any_of(map, [](const auto& entry) { return entry.first != entry.second; });
  });
}

// Under `epoch` a stalled reader holds everything, so there is nothing to get wrong.
template <class Policy>
class HashMapStalledReader : public testing::Test {
 protected:
  // Keys 0 to 15 take the bucket's slots, and the overflow list runs from 20 down to 16.
  HashMapStalledReader() { fill(map, 0, 21); }

  // Looks for key 16, stalling at the head of the list.
  void look_up_while(const std::function<void()>& meanwhile, int expected) {
    const auto look_up = [&] {
      const auto found = map.find(16);
      EXPECT_EQ(found ? std::optional(found->second.number()) : std::nullopt, expected);
    };
    with_stall([] { return compared_with == 20; }, look_up, meanwhile);
  }

  watched_map<element, Policy> map{0, all_collide};
};
using bounded_policies = testing::Types<scan, hazard>;
TYPED_TEST_SUITE(HashMapStalledReader, bounded_policies);

TYPED_TEST(HashMapStalledReader, DoesNotWalkOnFromAnErasedCell) {
  const auto erase_it_and_the_next = [&] {
    EXPECT_TRUE(this->map.erase(20));
    EXPECT_TRUE(this->map.erase(19));
    collect();
  };
  this->look_up_while(erase_it_and_the_next, 16);
}

TYPED_TEST(HashMapStalledReader, DoesNotTrustTheCellsOfAMovedBucket) {
  const auto grow_and_replace = [&] {
    this->map.reserve(1000);
    this->map.insert_or_assign(16, 70);
    collect();
  };
  this->look_up_while(grow_and_replace, 70);
}

TYPED_TEST(HashMapStalledReader, DoesNotFollowIntoATableThatWasOutgrownInItsTurn) {
  const auto grow_twice = [&] {
    this->map.reserve(20'000);
    this->map.reserve(40'000);
    this->map.insert_or_assign(16, 70);
    collect();
  };
  this->look_up_while(grow_twice, 70);
}

// Comparisons for each look-up that misses. They count the keys that share its bucket, scaled by
// the chance that a tag matches, and so measure crowding with no clock.
double crowding(const watched_map<word, scan>& map, word stride, word first, word last) {
  word callbacks = 0;
  const during_callbacks count([&] { ++callbacks; });
  for (word i = first; i < last; ++i) EXPECT_FALSE(map.contains(i * stride));
  return static_cast<double>(callbacks) / static_cast<double>(last - first) - 1;
}

TEST(HashMapSpread, SequentialAndStridedKeysDoNotCrowd) {
  const auto check = [](word stride) {
    watched_map<word, scan> map;
    for (word i = 0; i < 3000; ++i) map.insert(i * stride, i);
    EXPECT_LT(crowding(map, stride, 3000, 6000), 0.25) << stride;
  };
  for (unsigned shift = 0; shift <= 50; shift += 2) check(word{1} << shift);
  // Fibonacci numbers are the worst strides for a multiplier of the golden ratio.
  for (const word stride : {1000, 46'368, 832'040, 1'836'311'903}) check(stride);
}

TEST(HashMapSpread, CopyingInIterationOrderIsNotQuadratic) {
  watched_map<word, scan> original, copy;
  fill(original, 0, 20'000);
  word callbacks = 0;
  const during_callbacks count([&] { ++callbacks; });
  for (const auto& [key, value] : original) copy.insert(key, value);
  EXPECT_LT(callbacks, 5 * original.size());
}

TEST(HashMapCapacity, ExpectedKeysFitWithoutGrowth) {
  for (const std::size_t keys : {0, 52, 53, 5000}) {
    watched_map<word, scan> map(keys);
    const std::size_t capacity = map.capacity();
    EXPECT_GE(capacity, keys);
    fill(map, 0, capacity);
    EXPECT_EQ(map.capacity(), capacity);
    fill(map, capacity, 2 * capacity);
    EXPECT_EQ(map.capacity() / 2, capacity);
  }
}

// The yardstick is a flat table of 15 slots and 24 bytes to a group, which doubles at 7/8 full.
TEST(HashMapCapacity, ASmallEntryTakesAtMostOneAndAHalfTimesAFlatTables) {
  using table = detail::hashing::table<detail::hashing::inline_layout<word, word>::slot>;
  for (std::size_t keys = 100; keys < 200'000; keys += keys / 7) {
    const std::size_t groups = std::bit_ceil((keys * 8 + 104) / 105);
    EXPECT_LE(table::make(keys)->bytes(), groups * (15 * 16 + 24) * 3 / 2) << keys;
  }
}

TEST(HashMapCapacity, AnImpossibleSizeThrows) {
  watched_map<word, scan> map;
  fill(map, 0, 10);
  EXPECT_THROW(map.reserve(std::numeric_limits<std::size_t>::max()), std::bad_alloc);
  expect_exactly(map, 10);
}

TEST(HashMapCapacity, LargeOutgrownTablesAreFreedWithNoFurtherCall) {
  watched_map<word, scan> map;
  collect();
  fill(map, 0, 60'000);
  EXPECT_LT(stats().pending_bytes, 60'000U);
}

TEST(HashMapKeys, AKeyOfSeveralWordsIsKeptWhole) {
  struct triple {
    int a, b, c;
    bool operator==(const triple&) const = default;
  };
  const auto first_only = [](const triple& key) { return static_cast<std::size_t>(key.a); };
  hash_map<triple, short, scan, decltype(first_only)> map;
  for (int i = 0; i < 300; ++i) EXPECT_TRUE(map.insert({i % 50, 1, i}, static_cast<short>(-i)));
  for (int i = 0; i < 300; ++i) EXPECT_EQ(map.get({i % 50, 1, i}), -i);
  EXPECT_FALSE(map.contains({0, 1, 300}));
}

TEST(HashMapKeys, TheEntryKeepsItsKeyWhenAnEqualOneAssigns) {
  hash_map<double, int> in_slot;
  hash_map<double, std::string> in_node;
  for (const double zero : {-0.0, 0.0}) {
    in_slot.insert_or_assign(zero, 1);
    in_node.insert_or_assign(zero, "one");
  }
  EXPECT_TRUE(std::signbit(in_slot.find(0.0)->first));
  EXPECT_TRUE(std::signbit(in_node.find(0.0)->first));
}

TEST(HashMapKeys, ASpecialisedEqualToDecides) {
  const auto collide = [](parity) { return std::size_t{0}; };
  hash_map<parity, int, scan, decltype(collide), std::equal_to<parity>> map;
  map.insert(parity::even, 1);
  EXPECT_EQ(map.get(parity::also_even), 1);
  EXPECT_FALSE(map.insert(parity::also_even, 2));
  EXPECT_FALSE(map.contains(parity::odd));
}

TEST(HashMapKeys, AnEmptySlotDoesNotPassForTheKeyZero) {
  hash_map<word, word> map;
  EXPECT_FALSE(map.contains(0));
  map.insert(0, 1);
  map.erase(0);
  EXPECT_EQ(map.get(0), std::nullopt);
}

TYPED_TEST(HashMap, StringsOfAnyLengthAreFoundHoweverTheyAreNamed) {
  hash_map<std::string, std::size_t, TypeParam> map;
  const std::size_t sizes[]{0, 1, 3, 4, 7, 8, 15, 16, 17, 32, 33, 65'534, 65'535, 65'536, 70'000};
  for (const std::size_t size : sizes) EXPECT_TRUE(map.insert(std::string(size, 'k'), size));
  for (const std::size_t size : sizes) {
    const std::string key(size, 'k');
    EXPECT_EQ(map.get(key), size);
    EXPECT_EQ(map.get(key.c_str()), size);
    EXPECT_EQ(map.find(std::string_view(key))->first, key);
    EXPECT_FALSE(map.contains(key + 'x'));
    EXPECT_FALSE(map.insert(key, 0));
    EXPECT_TRUE(map.erase(key));
    EXPECT_FALSE(map.contains(key));
  }
}

// More keys than one row of pins takes, all in one bucket, which an iterator must read at once.
template <class V, class Policy>
void expect_a_long_list_held() {
  constexpr int keys = 3 * detail::pin_row::capacity + 5;
  const auto collide = [](const element&) { return std::size_t{0}; };
  hash_map<element, V, Policy, decltype(collide)> map;
  for (int key = 0; key < keys; ++key) map.try_emplace(element(key), key);
  auto original = map.begin();
  auto copy = original;
  original = {};
  map.clear();
  collect();
  std::set<int> seen;
  for (; copy != map.end(); ++copy) seen.insert(copy->first.number());
  EXPECT_EQ(seen.size(), std::size_t{keys});
  EXPECT_EQ(*seen.rbegin(), keys - 1);
}

TYPED_TEST(HashMap, AnIteratorHoldsAllOfALongOverflowList) {
  expect_a_long_list_held<int, TypeParam>();
  expect_a_long_list_held<element, TypeParam>();
}

TEST(HashMapKeyInNode, ACopyOfAnIteratorsEntryHoldsItsKeyAndNoOther) {
  hash_map<element, int> map;
  for (int key = 0; key < 20; ++key) map.insert(element(key), key);
  collect();
  const long before = counted::live;
  const auto [key, value] = *map.begin();
  map.clear();
  collect();
  EXPECT_EQ(counted::live, before - 19);
  EXPECT_EQ(key.number(), value);
}

TEST(HashMapKeyInNode, ACopyOfAnEntryHoldsItsKey) {
  hash_map<element, int> map;
  map.insert(element(5), 50);
  const auto [key, value] = *map.find(element(5));
  const std::pair<const element, int> converted = *map.begin();
  map.clear();
  collect();
  EXPECT_EQ(key.number(), 5);
  EXPECT_EQ(value, 50);
  EXPECT_EQ(converted.first.number(), 5);
}

TEST(HashMapKeyInNode, ReplacingAValueRetiresNothing) {
  hash_map<std::string, int> map;
  map.insert("key", 0);
  const auto before = map.find("key");
  const std::size_t retired = stats().retired;
  for (int i = 0; i < 100; ++i) map.compute("key", [](const int* now) { return *now + 1; });
  EXPECT_EQ(stats().retired, retired);
  EXPECT_EQ(before->second, 0);
  EXPECT_EQ(map.get("key"), 100);
}

// An iterator uses its pins again for each batch, which it must not do while a copy shares them.
TEST(HashMapKeyInNode, ACopiedIteratorKeepsItsEntriesAsTheOriginalMovesOn) {
  hash_map<element, int> map;
  for (int key = 0; key < 300; ++key) map.insert(element(key), key);
  auto ahead = map.begin();
  const auto stepped_over = ahead++;
  const auto behind = ahead;
  while (ahead != map.end()) ++ahead;
  map.clear();
  collect();
  EXPECT_EQ(behind->first.number(), behind->second);
  EXPECT_EQ(stepped_over->first.number(), stepped_over->second);
}

template <class K, class V>
concept can_be_mapped = requires { typename hash_map<K, V>; };
struct unhashable {};
static_assert(can_be_mapped<int, unhashable> && !can_be_mapped<unhashable, int>);
static_assert(!can_be_mapped<int, int&> && !can_be_mapped<const int, int>);
static_assert(std::input_iterator<hash_map<int, int>::iterator>);
static_assert(std::input_iterator<hash_map<std::string, int>::iterator>);

}  // namespace
}  // namespace reclaim::test
