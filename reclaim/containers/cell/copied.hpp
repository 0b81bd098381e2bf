// A cell's store for a small, trivially copyable value, which readers copy with no scope or pin.
//
// It is a sequence lock with a second buffer. While a writer fills the first, readers turn to the
// second, so a writer that stalls holds up other writers but no reader.
#pragma once

#include <reclaim/arch/compiler.hpp>
#include <reclaim/os/spin_lock.hpp>

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>

namespace reclaim::detail {

// The members of a `pin`, over a copy.
template <class T>
class copied_value {
 public:
  copied_value() = default;
  explicit copied_value(const T& value) noexcept : value_(value) {}

  const T* get() const noexcept { return value_ ? std::addressof(*value_) : nullptr; }
  const T& operator*() const noexcept { return *value_; }
  const T* operator->() const noexcept { return std::addressof(*value_); }
  explicit operator bool() const noexcept { return value_.has_value(); }
  void reset() noexcept { value_.reset(); }

 private:
  std::optional<T> value_;
};

template <class T>
class copied_cell {
  using word = std::uint64_t;
  static constexpr std::size_t word_count = (sizeof(T) + sizeof(word) - 1) / sizeof(word);
  using words = std::array<word, word_count>;
  using all_words = std::make_index_sequence<word_count>;
  using buffer = std::array<std::atomic<word>, word_count>;

 public:
  using handle = copied_value<T>;

  explicit copied_cell(T&& value) noexcept {
    fill(current_, value);
    fill(standby_, value);
  }

  RECLAIM_INLINE handle read() const noexcept {
    std::uint64_t version = 0;
    return handle(load(version));
  }

  void store(T&& value) noexcept {
    writing_.lock();
    publish(value);
    writing_.unlock();
  }

  template <class Next>
  void update(const Next& next) {
    for (bool done = false; !done;) {
      std::uint64_t version = 0;
      const T value = next(load(version));
      writing_.lock();
      done = finished_.load(std::memory_order_relaxed) == version;
      if (done) publish(value);
      writing_.unlock();
    }
  }

 private:
  RECLAIM_INLINE T load(std::uint64_t& version) const noexcept {
    words copy;
    if (RECLAIM_LIKELY(try_current(version, copy))) return value_of(copy);
    const auto [later, again] = load_beside_writer();
    version = later;
    return value_of(again);
  }

  RECLAIM_INLINE bool try_current(std::uint64_t& version, words& copy) const noexcept {
    version = finished_.load();  // Pairs with its store in `publish`.
    copy = copy_of(current_, all_words{});
    // Acquire: pairs with its store in `publish`.
    return started_.load(std::memory_order_acquire) == version;
  }

  RECLAIM_NOINLINE std::pair<std::uint64_t, words> load_beside_writer() const noexcept {
    std::uint64_t version = 0;
    words copy;
    while (!try_current(version, copy)) {
      // The standby has been whole since `started_` moved on, and stays so until `finished_` does.
      copy = copy_of(standby_, all_words{});
      if (finished_.load(std::memory_order_relaxed) == version) break;
    }
    return {version, copy};
  }

  template <std::size_t... Index>
  RECLAIM_INLINE static words copy_of(const buffer& from, std::index_sequence<Index...>) noexcept {
    // Acquire: pairs with `fill`. Who sees a word of a later value sees a later version too.
    return {from[Index].load(std::memory_order_acquire)...};
  }

  RECLAIM_INLINE static T value_of(const words& copy) noexcept {
    if constexpr (sizeof(T) == sizeof(words)) {
      return std::bit_cast<T>(copy);
    } else {
      std::array<std::byte, sizeof(T)> bytes;
      std::memcpy(bytes.data(), copy.data(), sizeof(T));
      return std::bit_cast<T>(bytes);
    }
  }

  static void fill(buffer& to, const T& value) noexcept {
    words copy{};
    std::memcpy(copy.data(), static_cast<const void*>(std::addressof(value)), sizeof(T));
    // Release: pairs with `copy_of`.
    for (std::size_t i = 0; i < word_count; ++i) to[i].store(copy[i], std::memory_order_release);
  }

  void publish(const T& value) noexcept {
    const std::uint64_t next = finished_.load(std::memory_order_relaxed) + 1;
    started_.store(next, std::memory_order_release);  // Release: hands over the standby.
    fill(current_, value);
    finished_.store(next);  // Sequentially consistent, so that it has taken effect on return.
    fill(standby_, value);
  }

  // How many stores have finished with `current_`, and how many have started.
  alignas(cache_line) std::atomic<std::uint64_t> finished_{0};
  std::atomic<std::uint64_t> started_{0};
  buffer current_{};
  buffer standby_{};
  spin_lock writing_;
};

}  // namespace reclaim::detail
