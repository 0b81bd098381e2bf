// The workloads of both maps. A contender is a class template over the key type:
//
//   template <class Key>
//   struct contender {                         // Starts empty; values are std::uint64_t.
//     bool insert(const Key&, std::uint64_t);
//     bool erase(const Key&);
//     std::uint64_t get(const Key&);           // 0 if absent
//     // Each of these adds workloads, and may be left out:
//     void assign(const Key&, std::uint64_t);
//     void for_each(auto take);                             // take(value) for every entry
//     void for_range(const Key& lo, const Key& hi, auto take);
//   };
//   const bench::suite cases([] { bench::maps::add<contender>("hash_map", "name"); });
//
// One with a static member `unsynchronised` is left out of updates on several threads.
//
// One that needs state for each thread puts those members in a nested class `client`, which every
// thread constructs from a `contender&`.
//
// A workload is named KEYS_SIZE_MIX_THREADSt. In the mix, `u10` means 10% updates, half of them
// inserts and half erases. Half of all keys are present, so half of all operations find theirs.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "bench/harness.hpp"
#include "bench/map_keys.hpp"

namespace bench::maps {

template <class Map>
struct client_of {
  using type = Map&;
};
template <class Map>
  requires requires { typename Map::client; }
struct client_of<Map> {
  using type = typename Map::client;
};

// A case whose map is filled once and then put through several workloads.
template <class Map, class Key>
class series {
 public:
  series(std::string name, key_space space) : name_(std::move(name)), space_(space) {}

  // Reports the filling too, which is growth from empty.
  series& grow(unsigned threads) {
    filled_by_first_step_ = can_run("grow", threads);
    return step("grow", threads,
                [threads](shared& run, worker& self) { fill(run, self, threads); });
  }

  // Look-ups that all succeed. Must come before any update.
  series& hit(unsigned threads) {
    return step("hit", threads, [](shared& run, worker& self) {
      client map(run.map);
      auto keys = keys_at<Key>(run.space, uniform_indices(run.space.entries, self.index()));
      std::uint64_t wrong = 0;
      self.loop([&] {
        const auto& [key, value] = keys.next();
        wrong |= map.get(key) ^ value;
      });
      trial::require(wrong == 0, "a look-up missed its entry");
    });
  }

  series& uniform(unsigned update_percent, unsigned threads) {
    return step("u" + std::to_string(update_percent), threads, [=](shared& run, worker& self) {
      mix(run, self, update_percent, uniform_indices(run.space.keys(), self.index()));
    });
  }

  series& zipf(unsigned update_percent, unsigned threads) {
    return step("zipf_u" + std::to_string(update_percent), threads, [=](shared& run, worker& self) {
      mix(run, self, update_percent, zipf_indices(run.space.keys(), self.index()));
    });
  }

  // Replaces values. Must come before any erase, or the map would grow.
  series& assign(unsigned threads) {
    if constexpr (requires(client map, Key key) { map.assign(key, 0); }) {
      step("assign", threads, [](shared& run, worker& self) {
        client map(run.map);
        auto keys = keys_at<Key>(run.space, uniform_indices(run.space.entries, self.index()));
        self.loop([&] {
          const auto& [key, value] = keys.next();
          map.assign(key, value);
        });
      });
    }
    return *this;
  }

  // Walks the whole map. An operation is one entry.
  series& iterate() {
    if constexpr (requires(client map, tally take) { map.for_each(std::ref(take)); }) {
      step("iterate", 1, [](shared& run, worker& self) {
        client map(run.map);
        self.repeat(std::max<std::size_t>(1, (1 << 20) / run.space.entries), [&] {
          tally seen;
          map.for_each(std::ref(seen));
          keep(seen.sum);
          trial::require(seen.count == run.size, "a walk missed entries");
          return seen.count;
        });
      });
    }
    return *this;
  }

  // Reads ranges of about `length` entries, beside `writers` threads that update flat out.
  series& scan(std::uint32_t length, unsigned writers) {
    if constexpr (requires(client map, Key key, tally take) {
                    map.for_range(key, key, std::ref(take));
                  }) {
      step("scan" + std::to_string(length), 1 + writers, [length](shared& run, worker& self) {
        if (self.index() == 0) return scan_ranges(run, self, length);
        mix<true>(run, self, 100, uniform_indices(run.space.keys(), self.index()));
      });
    }
    return *this;
  }

  void add(const std::string& group, const std::string& contender) const {
    std::vector<std::string> names;
    for (const phase& each : phases_) {
      names.emplace_back(group).append("/").append(each.name).append("/").append(contender);
    }
    add_series(
        std::move(names), [*this](trial& trial) { run_all(trial); },
        [keys = space_.keys()] { zipf_indices::prepare(keys); });
  }

 private:
  using client = typename client_of<Map>::type;

  struct shared {
    key_space space;
    std::atomic<std::uint64_t> size{0};  // As the results of inserts and erases have it.
    alignas(128) Map map{};
  };

  struct phase {
    std::string name;
    unsigned threads;
    std::function<void(shared&, worker&)> body;
  };

  struct tally {
    void operator()(std::uint64_t value) {
      ++count;
      sum += value;
    }
    std::uint64_t count = 0;
    std::uint64_t sum = 0;
  };

  static bool can_run(const std::string& mix, unsigned threads) {
    return !requires { Map::unsynchronised; } || threads == 1 || mix == "u0";
  }

  series& step(const std::string& mix, unsigned threads,
               std::function<void(shared&, worker&)> body) {
    if (!can_run(mix, threads)) return *this;
    phases_.push_back(
        {name_ + "_" + mix + "_" + std::to_string(threads) + "t", threads, std::move(body)});
    return *this;
  }

  void run_all(trial& trial) const {
    shared run{space_};
    if constexpr (requires { Map::garbage(); }) trial.watch_garbage(Map::garbage);
    if (!filled_by_first_step_) {
      client map(run.map);
      auto keys = keys_at<Key>(space_, strided_indices{0, 1});
      while (run.size < space_.entries) run.size += insert_next(map, keys);
    }
    for (const phase& each : phases_) {
      trial.run(each.threads, [&](worker& self) { each.body(run, self); });
    }
    if (!filled_by_first_step_) check_size(run);
  }

  static bool insert_next(client& map, auto& keys) {
    const auto& [key, value] = keys.next();
    return map.insert(key, value);
  }

  static void fill(shared& run, worker& self, unsigned threads) {
    client map(run.map);
    auto keys = keys_at<Key>(run.space, strided_indices{self.index(), threads});
    std::uint64_t inserted = 0;
    self.repeat(run.space.entries / threads, [&] { inserted += insert_next(map, keys); });
    trial::require(inserted == run.space.entries / threads, "an insert of a new key failed");
    run.size += inserted;
  }

  template <bool InBackground = false, class Indices>
  static void mix(shared& run, worker& self, unsigned update_percent, Indices indices) {
    client map(run.map);
    auto keys = keys_at<Key>(run.space, indices);
    random choices(~std::uint64_t{self.index()});
    std::uint64_t growth = 0;
    const auto operation = [&] {
      const auto& [key, value] = keys.next();
      const std::uint64_t choice = choices.below(200);
      if (choice >= std::uint64_t{2} * update_percent) {
        keep(map.get(key));
      } else if (choice < update_percent) {
        growth += map.insert(key, value);
      } else {
        growth -= map.erase(key);
      }
    };
    InBackground ? self.background(operation) : self.loop(operation);
    run.size += growth;
  }

  static void scan_ranges(shared& run, worker& self, std::uint32_t length) {
    client map(run.map);
    constexpr std::uint64_t codes = std::uint64_t{1} << 32;
    const std::uint64_t width = codes / run.space.entries * length;
    random starts(self.index());
    Key low = blank_key<Key>(run.space), high = low;
    self.loop([&] {
      const std::uint64_t start = starts.below(codes - width);
      set_code(low, static_cast<std::uint32_t>(start));
      set_code(high, static_cast<std::uint32_t>(start + width));
      tally seen;
      map.for_range(low, high, std::ref(seen));
      keep(seen.sum);
    });
  }

  static void check_size(shared& run) {
    client map(run.map);
    auto keys = keys_at<Key>(run.space, strided_indices{0, 1});
    std::uint64_t present = 0;
    for (std::uint32_t i = 0; i < run.space.keys(); ++i) present += map.get(keys.next().key) != 0;
    trial::require(present == run.size, "the entries do not match the updates that succeeded");
  }

  std::string name_;
  key_space space_;
  std::vector<phase> phases_;
  bool filled_by_first_step_ = false;
};

enum class coverage {
  all,
  sample,  // For a variant of a contender: one size and a few mixes.
};

template <class Map, class Key>
void add_sizes(const std::string& group, const std::string& contender, coverage wanted,
               const std::string& keys, const std::array<std::uint32_t, 3>& entries) {
  using series = maps::series<Map, Key>;
  series l2(keys + "_l2", {entries[1]});
  if (wanted == coverage::sample) {
    return l2.hit(1).scan(100, 0).uniform(0, 1).uniform(10, 2).uniform(100, 2).add(group,
                                                                                   contender);
  }
  series l1(keys + "_l1", {entries[0]}), memory(keys + "_mem", {entries[2]});
  l1.hit(1).iterate().scan(100, 0).uniform(0, 1).uniform(10, 2).uniform(50, 1).uniform(100, 2);
  l1.add(group, contender);
  l2.hit(1).assign(2).iterate().scan(10, 0).scan(100, 0).scan(100, 1).uniform(0, 1);
  l2.uniform(10, 2).zipf(10, 2).zipf(50, 2).uniform(100, 2).uniform(10, 32).add(group, contender);
  memory.grow(2).hit(1).iterate().scan(100, 0).uniform(0, 2).zipf(10, 2).uniform(50, 1);
  memory.uniform(100, 2).uniform(50, 32).add(group, contender);
}

// A contender with a static `garbage()`, in bytes, has that reported too.
template <template <class> class Map>
void add(const std::string& group, const std::string& contender, coverage wanted = coverage::all) {
  using integer = std::uint64_t;
  add_sizes<Map<integer>, integer>(group, contender, wanted, "int", {500, 16'000, 2'000'000});
  add_sizes<Map<std::string>, std::string>(group, contender, wanted, "string",
                                           {200, 4'000, 500'000});
  if (wanted == coverage::sample) return;

  using integers = series<Map<integer>, integer>;
  using strings = series<Map<std::string>, std::string>;
  integers("int_l3", {150'000}).grow(1).add(group, contender);
  integers("ascending_l3", {.entries = 150'000, .scattered = false})
      .grow(1)
      .hit(1)
      .add(group, contender);
  strings("short_l3", {.entries = 60'000, .prefix = ""})
      .grow(1)
      .hit(1)
      .uniform(10, 2)
      .add(group, contender);

  // Sizes and mixes that nothing was tuned to.
  const auto add_untuned = [&](auto untuned) {
    untuned.scan(1000, 0).uniform(2, 1).uniform(25, 2).zipf(80, 1).add(group, contender);
  };
  add_untuned(integers("int_3k", {3'000}));
  add_untuned(integers("int_300k", {300'000}));
  add_untuned(integers("int_850k", {850'000}));  // Just short of where the hash tables double.
  add_untuned(strings(
      "path_40k", {.entries = 40'000, .prefix = "/srv/objects/eu-west/0042/thumbnails/small/"}));
}

}  // namespace bench::maps
