#pragma once

#include <reclaim/policy/link.hpp>

namespace reclaim::detail {

// For a constructor that is about to write every word. The fences on the way would keep the zeroes.
struct unset {};

// What every local and pin offers: the node it holds.
template <class T>
class node_pointer {
 public:
  T* get() const noexcept { return node_; }
  T* operator->() const noexcept { return node_; }
  std::add_lvalue_reference_t<T> operator*() const noexcept { return *node_; }
  explicit operator bool() const noexcept { return node_ != nullptr; }

 protected:
  constexpr node_pointer() noexcept : node_{nullptr} {}
  explicit node_pointer(unset) noexcept {}

  RECLAIM_IN_REGISTER T* node_;
};

// A local also remembers the link's value, tag and all.
template <class T, class Word = std::uintptr_t>
class loaded_pointer : public node_pointer<T> {
 public:
  std::uintptr_t tag() const noexcept {
    return word_ ^ reinterpret_cast<std::uintptr_t>(this->node_);
  }
  tagged<T> value() const noexcept { return tagged<T>::from_word(word_); }

 protected:
  loaded_pointer() noexcept : word_{0} {}
  explicit loaded_pointer(unset) noexcept : node_pointer<T>{unset{}} {}

  RECLAIM_INLINE void set(std::uintptr_t word, T* node) noexcept {
    word_ = word;
    this->node_ = node;
  }
  template <class Link>
  RECLAIM_INLINE void set_from(std::uintptr_t word) noexcept {
    set(word, link_traits<Link>::node_in(word));
  }

  Word word_;
};

}  // namespace reclaim::detail
