// The workloads of a read-mostly value. A contender is a template over the value with
//   explicit contender(T);  auto read(F look);  void store(T);
// and, if it needs them, a static `garbage()` and a type `attachment` that each thread holds, whose
// `quiesce()` is called between operations now and then.
// Give each a name of its own: g++ 12 lets the linker merge code instantiated for templates of the
// same name, even from unnamed namespaces.
#pragma once

#include <cstdint>
#include <string>

#include "bench/harness.hpp"

namespace bench::cells {

struct plain_value {
  explicit plain_value(std::uint64_t version) : first(version), second(version) {}
  std::uint64_t first, second;
};

// Needs its destructor run, so it cannot be copied out bit by bit.
struct rich_value : plain_value {
  using plain_value::plain_value;
  std::string name = "settings";
};

struct no_attachment {
  void quiesce() {}
};

template <class Contender>
auto attach() {
  if constexpr (requires { typename Contender::attachment; }) {
    return typename Contender::attachment{};
  } else {
    return no_attachment{};
  }
}

// Every thread makes one store in `period` operations, or none if that is zero.
template <template <class> class Contender, class T>
void mix(trial& trial, unsigned threads, std::uint32_t period) {
  constexpr std::uint32_t quiescent_period = 1024;
  Contender<T> shared{T(0)};
  if constexpr (requires { Contender<T>::garbage(); }) trial.watch_garbage(Contender<T>::garbage);
  trial.run(threads, [&](worker& self) {
    auto attached = attach<Contender<T>>();
    const std::uint32_t mask = (period != 0 ? period : quiescent_period) - 1;
    // A read costs less than a call. It stands here once, so that every contender's is inlined.
    self.loop([&, mask, step = std::uint32_t{0}]() mutable {
      if ((++step & mask) == 0) [[unlikely]] {
        if (step % quiescent_period == 0) attached.quiesce();
        if (period != 0) return shared.store(T(step));
      }
      keep(shared.read([](const T& value) { return value.first + value.second; }));
    });
  });
}

template <template <class> class Contender, class T>
void add_value(const std::string& value, const std::string& contender, bool sample) {
  const auto add_mix = [&](const char* workload, unsigned threads, std::uint32_t period) {
    bench::add("cell/" + value + workload + std::to_string(threads) + "t/" + contender,
               [=](trial& trial) { mix<Contender, T>(trial, threads, period); });
  };
  add_mix("_read_", 2, 0);
  add_mix("_store_1_in_16_", 2, 16);
  if (sample) return;
  add_mix("_read_", 1, 0);
  add_mix("_store_1_in_16_", 1, 16);
  add_mix("_store_1_in_1024_", 2, 1024);
  add_mix("_store_1_in_1024_", 32, 1024);
}

template <template <class> class Contender>
void add(const std::string& contender) {
  add_value<Contender, plain_value>("plain", contender, false);
  add_value<Contender, rich_value>("rich", contender, false);
}

}  // namespace bench::cells
