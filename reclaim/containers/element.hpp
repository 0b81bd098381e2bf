#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>

namespace reclaim {

/// What a `queue`, `stack` or `cell` can hold: an object that is not const, volatile or an array,
/// that can be moved or copied, and whose destructor does not throw.
template <class T>
concept element = std::is_object_v<T> && std::same_as<T, std::remove_cv_t<T>> &&
                  std::is_move_constructible_v<T> && std::destructible<T>;

namespace detail {

// May be stored as a few atomic words and rebuilt from them by a reader.
template <class T, std::size_t MaxBytes>
concept fits_in_words = std::is_trivially_copyable_v<T> &&
                        std::is_trivially_copy_constructible_v<T> && sizeof(T) <= MaxBytes;

template <class T>
concept standard_text = std::same_as<T, std::string> || std::same_as<T, std::string_view>;

// Whether moving and destroying a `T` are known to run none of the user's code.
template <class T>
inline constexpr bool is_inert =
    (std::is_trivially_copyable_v<T> && std::is_trivially_move_constructible_v<T> &&
     std::is_trivially_move_assignable_v<T>) ||
    std::same_as<T, std::string>;

}  // namespace detail
}  // namespace reclaim
