// The two things that anyone tending a lane does to it.
#pragma once

#include <reclaim/retire/retirer.hpp>
#include <reclaim/roots/root_set.hpp>

#include <optional>

namespace reclaim::detail {

// Fills `roots` with all that can hold a node of `round` or before, which everyone has answered.
// Returns how many words it read, or nothing if an answer was changing or memory ran out.
std::optional<std::size_t> gather_roots(domain d, round_number round, root_set& roots) noexcept;

// Takes one batch of ready nodes, of about `weight` at most, releases the lane's lock, and runs
// their deleters.
amount unlock_and_destroy(retirer& self, lane& source,
                          std::size_t weight = ~std::size_t{0}) noexcept;

}  // namespace reclaim::detail
