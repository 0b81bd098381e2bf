// Chooses how a slot keeps its entry. Every layout has
//   contents   what a slot holds, as a plain value
//   slot       the same as atomics, since a reader may overlap the slot's reuse
//   view       a search's hold on what it read from a slot; not to be used until that is validated
//   entry      the handle that users get
//   shown      an entry as an iterator keeps it; its node, if any, is held by a `pin_row`
//
// Every store to a slot is a release and every load an acquire. A reader that sees a word of a
// later entry therefore also sees the state that the earlier one's erasure left, and starts again.
#pragma once

#include <reclaim/containers/hashing/inline_layout.hpp>
#include <reclaim/containers/hashing/node_layouts.hpp>
#include <reclaim/containers/map_entry.hpp>

#include <concepts>
#include <type_traits>

namespace reclaim::detail::hashing {

// A value stays in the slot if it fits in one word, for that is what can be replaced beside a
// reader. A `keyed_pair` stands in for a pair only if it can be converted to one.
template <class K, class V, class Policy>
using layout_for = std::conditional_t<
    fits_in_words<V, 8> && std::copy_constructible<K>,
    std::conditional_t<fits_in_words<K, 16>, inline_layout<K, V>, key_node_layout<K, V, Policy>>,
    pair_node_layout<K, V, Policy>>;

}  // namespace reclaim::detail::hashing
