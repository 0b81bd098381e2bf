#include <reclaim/containers/hash_map.hpp>
#include <reclaim/containers/ordered_map.hpp>

#include <stress/torture/workload.hpp>

namespace reclaim::stress {
namespace {

// Each value names its key. The map fills and empties by turns, so that its nodes split and merge.
template <class Map>
class map_workload : public workload {
  using key = typename Map::key_type;
  static constexpr std::uint64_t versions = 1 << 20;

 public:
  explicit map_workload(dice& random) : keys_{std::uint64_t{4} << random.below(10)} {}

  std::unique_ptr<keepsake> operate(dice& random) override {
    const std::uint64_t index = random.below(keys_);
    const key name = key_for<key>(index);
    const std::uint64_t value = index * versions + random.below(versions);
    const auto check = [&](const auto& found) {
      require(number_of(found) / versions == index, "a key has another key's value");
    };

    switch (random.below(8)) {
      case 0:
        if (const auto found = map_.get(name)) check(*found);
        break;
      case 1:
        if (auto found = map_.find(name)) {
          check(found->second);
          return keep(std::move(found), [](const auto& held) { return number_of(held->second); });
        }
        break;
      case 2:
        map_.compute(name, [&](const auto* old) -> std::optional<typename Map::mapped_type> {
          if (old == nullptr) return std::nullopt;
          check(*old);
          return value;
        });
        break;
      case 3:
        if (random.one_in(keys_)) iterate();
        break;
      default: update(name, value, random);
    }
    return nullptr;
  }

  void audit() override {
    require(map_.size() == size_.get() && iterate() == size_.get(), "a map lost or gained a key");
  }

 private:
  void update(const key& name, std::uint64_t value, dice& random) {
    updates_.add(1);
    const bool filling = updates_.get() / (4 * keys_) % 2 == 0;
    if (filling == random.one_in(8)) {
      size_.subtract(map_.erase(name));
    } else {
      size_.add(random.one_in(2) ? map_.insert(name, value) : map_.insert_or_assign(name, value));
    }
  }

  std::size_t iterate() const {
    std::size_t count = 0;
    for (const auto& [name, value] : map_) {
      require(name == key_for<key>(number_of(value) / versions), "an iterator made up an entry");
      ++count;
    }
    return count;
  }

  Map map_;
  std::uint64_t keys_;
  total size_;
  total updates_;
};

// Entries that are nodes of their own, and entries that lie in the map's.
template <class P>
void add_under(workload_kinds& all) {
  using word = std::uint64_t;
  add_workload<map_workload<hash_map<std::string, element, P>>, P>(all, "hash_map");
  add_workload<map_workload<hash_map<std::string, word, P>>, P>(all, "hash_map_of_text");
  add_workload<map_workload<hash_map<word, word, P>>, P>(all, "hash_map_of_words");
  add_workload<map_workload<ordered_map<std::string, element, P>>, P>(all, "ordered_map");
  add_workload<map_workload<ordered_map<word, word, P>>, P>(all, "ordered_map_of_words");
}

}  // namespace

void add_maps(workload_kinds& all) {
  for (const auto add : {add_under<scan>, add_under<epoch>, add_under<hazard>}) add(all);
}

}  // namespace reclaim::stress
