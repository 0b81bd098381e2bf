#include "bench/random.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace bench {

// By rejection, with no table of weights. The memory that one left behind would be inherited by
// every case, and would hide that much of a contender's own.
std::vector<std::uint32_t> zipf_draws(std::uint32_t range, std::size_t count, double skew) {
  // The area under x^-skew. A rank's strip has at least its weight, as the curve is convex.
  const auto area_to = [skew](double x) { return std::pow(x, 1 - skew) / (1 - skew); };
  std::mt19937_64 engine(range);
  std::uniform_real_distribution<double> anywhere(area_to(0.5), area_to(range + 0.5));
  std::vector<std::uint32_t> draws(count);
  std::generate(draws.begin(), draws.end(), [&] {
    for (;;) {
      const double area = anywhere(engine);
      const double rank = std::round(std::pow(area * (1 - skew), 1 / (1 - skew)));
      if (area_to(rank + 0.5) - area > std::pow(rank, -skew)) continue;
      constexpr std::uint64_t prime = 2'654'435'761;  // Above any range, so no two ranks meet.
      return static_cast<std::uint32_t>(static_cast<std::uint64_t>(rank) * prime % range);
    }
  });
  return draws;
}

}  // namespace bench
