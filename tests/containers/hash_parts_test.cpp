// The small parts under hash_map: arithmetic, the string hash, probes and the size counter.
#include <gtest/gtest.h>
#include <reclaim/arch/byte_lanes.hpp>
#include <reclaim/arch/folded_multiply.hpp>
#include <reclaim/containers/hash.hpp>
#include <reclaim/containers/hashing/probe.hpp>
#include <reclaim/containers/striped_counter.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <thread>
#include <unordered_set>
#include <vector>

namespace reclaim::detail {
namespace {

TEST(ByteLanes, BothFormsAgreeWithALoop) {
  std::mt19937_64 random(1);
  // Few distinct bytes, so that matches and near misses are common.
  const auto draw = [&] { return static_cast<std::uint8_t>(random() & 0x81); };
  arch::byte_lanes native;
  arch::portable_byte_lanes portable;
  std::uint8_t bytes[16]{};
  for (int round = 0; round < 20'000; ++round) {
    const unsigned changed = random() % 16;
    native.set(changed, bytes[changed] = draw());
    portable.set(changed, bytes[changed]);
    const std::uint8_t wanted = draw();
    unsigned expected = 0;
    for (unsigned i = 0; i < 16; ++i) expected |= unsigned{bytes[i] == wanted} << i;
    ASSERT_EQ(native.match(wanted), expected);
    ASSERT_EQ(portable.match(wanted), expected);
  }
}

struct stored_text {
  explicit stored_text(std::string_view text) : shortcut(hashing::text_shortcut::to(text)) {}
  hashing::text_shortcut shortcut;
};

TEST(TextProbe, EveryByteAndTheLengthCount) {
  for (std::size_t size = 0; size <= 70; ++size) {
    // Of the exact size, so that ASan sees a stray read.
    const std::vector<char> sought(size, 'a');
    std::vector<char> other = sought;
    const hashing::text_probe probe{{sought.data(), size}};
    const auto expect = [&](std::size_t length, bool same) {
      const std::string_view text(other.data(), length);
      EXPECT_EQ(probe.matches(text), same) << size;
      EXPECT_EQ(probe.surely_matches(stored_text(text)), same) << size;
      EXPECT_EQ(probe.difference(stored_text(text), 1) == 0, same) << size;
    };
    expect(size, true);
    if (size > 0) expect(size - 1, false);
    for (char& changed : other) {
      changed = 'b';
      expect(size, false);
      changed = 'a';
    }
  }
}

TEST(TextProbe, TextWithNoShortcutNeverSurelyMatches) {
  const std::string huge(std::size_t{1} << hashing::text_shortcut::size_bits, 'a');
  for (const std::size_t size : {huge.size() - 1, huge.size()}) {
    const stored_text stored(std::string_view(huge.data(), size));
    for (const std::size_t sought : {std::size_t{0}, size}) {
      const hashing::text_probe probe{{huge.data(), sought}};
      EXPECT_FALSE(probe.surely_matches(stored));
      EXPECT_NE(probe.difference(stored, 1), 0U);
    }
  }
}

enum class lenient { one = 1, three = 3 };
[[maybe_unused]] bool operator==(lenient, lenient) { return true; }
static_assert(!hashing::built_in_equality<lenient> && hashing::built_in_equality<std::byte>);

TEST(WideProduct, BothFormsAgree) {
  EXPECT_EQ(arch::multiply_portably(~0ULL, ~0ULL), (arch::wide_product{1, ~1ULL}));
  std::mt19937_64 random(2);
  for (int round = 0; round < 20'000; ++round) {
    const std::uint64_t a = random(), b = random();
    ASSERT_EQ(arch::multiply_portably(a, b), arch::multiply(a, b));
  }
}

TEST(StringHash, EveryBitAndTheLengthCount) {
  std::unordered_set<std::uint64_t> hashes;
  for (std::size_t size = 0; size <= 70; ++size) {
    std::vector<unsigned char> text(size);  // Of the exact size, so that ASan sees a stray read.
    EXPECT_TRUE(hashes.insert(hash_bytes(text.data(), size)).second) << size;
    for (std::size_t bit = 0; bit < 8 * size; ++bit) {
      text[bit / 8] = static_cast<unsigned char>(1U << bit % 8);
      ASSERT_TRUE(hashes.insert(hash_bytes(text.data(), size)).second) << size << ' ' << bit;
      text[bit / 8] = 0;
    }
  }
}

TEST(StringHash, StringsViewsAndLiteralsAgree) {
  const std::size_t of_string = hash<std::string>()(std::string("session"));
  EXPECT_EQ(hash<std::string>()("session"), of_string);
  EXPECT_EQ(hash<std::string_view>()("session"), of_string);
}

TEST(StripedCounter, LosesNothingAsThreadsComeAndGo) {
  constexpr int threads = 40, waves = 3, additions = 1000;
  striped_counter counter;
  for (int wave = 0; wave < waves; ++wave) {
    std::atomic<int> started{0};
    std::vector<std::thread> adders(threads);
    for (std::thread& adder : adders) {
      adder = std::thread([&] {
        counter.add(1);
        for (++started; started < threads;) std::this_thread::yield();
        for (int i = 1; i < additions; ++i) counter.add(1);
      });
    }
    for (std::thread& adder : adders) adder.join();
  }
  EXPECT_EQ(counter.total(), std::size_t{threads} * waves * additions);
}

TEST(StripedCounter, IsNeverNegative) {
  striped_counter counter;
  counter.add(-2);
  EXPECT_EQ(counter.total(), 0U);
  counter.add(5);
  EXPECT_EQ(counter.total(), 3U);
}

}  // namespace
}  // namespace reclaim::detail
