// A vector for tables of many megabytes. It grows by remapping, so it never copies or holds two
// buffers; room that was never written costs no memory; and it asks for huge pages.
#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <type_traits>

#include "base/huge_pages.h"

namespace refprof {

/// Starts to load an item into the host's cache, so that the misses of a loop overlap. Without the
/// empty asm, GCC drops the calls of a function that only prefetches.
inline void load_early(const void* item) {
  __builtin_prefetch(item);
  asm volatile("");
}

/// Starts to load what lies well after an item of a table that is gone through in order. The host's
/// own prefetcher stops at each page, and falls behind a fast loop.
inline void load_far_after(const void* item) {
  constexpr size_t kAheadBytes = 2048;
  load_early(static_cast<const char*>(item) + kAheadBytes);
}

/// Calls `visit` for each item, and some items earlier `prefetch`, which should use `load_early`.
template <typename Items, typename Prefetch, typename Visit>
[[gnu::always_inline]] inline void visit_with_look_ahead(Items&& items, Prefetch prefetch,
                                                         Visit visit) {
  constexpr size_t kLookAhead = 24;
  const size_t size = items.size();
  for (size_t at = 0; at < std::min(size, kLookAhead); ++at) prefetch(items[at]);
  for (size_t at = 0; at < size; ++at) {
    if (at + kLookAhead < size) prefetch(items[at + kLookAhead]);
    visit(items[at]);
  }
}

template <typename T>
class LargeVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  LargeVector() = default;
  /// All bytes are zero.
  explicit LargeVector(size_t size) { extend(size); }
  LargeVector(LargeVector&& other) noexcept { *this = std::move(other); }
  LargeVector& operator=(LargeVector&& other) noexcept {
    std::swap(pages_, other.pages_);
    std::swap(size_, other.size_);
    return *this;
  }

  /// Appends `count` items whose bytes are zero, and returns the first.
  T* extend(size_t count) {
    if ((size_ + count) * sizeof(T) > pages_.bytes()) grow((size_ + count) * sizeof(T));
    return begin() + std::exchange(size_, size_ + count);
  }
  void push_back(const T& item) { *extend(1) = item; }
  void append(std::span<const T> items) { std::ranges::copy(items, extend(items.size())); }

  T& operator[](size_t index) { return begin()[index]; }
  const T& operator[](size_t index) const { return begin()[index]; }
  T* begin() { return pages_.as<T>(); }
  T* end() { return begin() + size_; }
  const T* begin() const { return pages_.as<T>(); }
  const T* end() const { return begin() + size_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  size_t memory_bytes() const { return size_ * sizeof(T); }

 private:
  [[gnu::noinline]] void grow(size_t needed_bytes) {
    pages_.resize(std::bit_ceil(std::max(needed_bytes, kSmallPageBytes)));
  }

  PageMapping pages_;
  size_t size_ = 0;
};

}  // namespace refprof
