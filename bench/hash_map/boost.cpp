#include <boost/unordered/concurrent_flat_map.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>

#include "bench/hash_map/peer_hash.hpp"
#include "bench/map_workloads.hpp"

namespace {

template <class Key>
struct flat_map {
  bool insert(const Key& key, std::uint64_t value) { return map.try_emplace(key, value); }
  bool erase(const Key& key) { return map.erase(key) != 0; }
  void assign(const Key& key, std::uint64_t value) { map.insert_or_assign(key, value); }

  std::uint64_t get(const Key& key) {
    std::uint64_t value = 0;
    map.cvisit(key, [&](const auto& entry) { value = entry.second; });
    return value;
  }

  void for_each(auto take) {
    map.cvisit_all([&](const auto& entry) { take(entry.second); });
  }

  boost::concurrent_flat_map<Key, std::uint64_t, bench::peer_hash<Key>> map;
};

template <class Key>
struct plain_flat_map {
  static constexpr bool unsynchronised = true;

  bool insert(const Key& key, std::uint64_t value) { return map.try_emplace(key, value).second; }
  bool erase(const Key& key) { return map.erase(key) != 0; }

  std::uint64_t get(const Key& key) {
    const auto found = map.find(key);
    return found != map.end() ? found->second : 0;
  }

  void for_each(auto take) {
    for (const auto& entry : map) take(entry.second);
  }

  boost::unordered_flat_map<Key, std::uint64_t, bench::peer_hash<Key>> map;
};

const bench::suite cases([] {
  bench::maps::add<flat_map>("hash_map", "boost");
  bench::maps::add<plain_flat_map>("hash_map", "limit_unsynchronised");
});

}  // namespace
