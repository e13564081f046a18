// Fully associative LRU caches of several sizes at once, at the cost of one stamp for each line.
// Time passes in epochs of a few dozen lines, and a stamp is the epoch of its line's latest use. A
// cache holds as many of the latest epochs as fit, so its size is right to within an epoch.
#pragma once

#include <array>

#include "base/large_vector.h"

namespace refprof {

template <size_t kLevels>
class Recency {
 public:
  /// A line that is unused for this many epochs is in no cache.
  static constexpr uint32_t kKeptEpochs = 1 << 17;

  /// The sizes are in lines, and rise.
  explicit Recency(const std::array<uint32_t, kLevels>& sizes) : sizes_(sizes) {
    oldest_.fill(epoch_);
  }

  /// Uses `count` lines in order. `stamp_at(index)` gives a line's stamp, which is 0 if it was
  /// never used, and `report(index, level)` hears how many levels lacked it. An epoch may have up
  /// to 65,535 uses.
  [[gnu::always_inline]] void touch(size_t count, auto stamp_at, auto report) {
    // In variables of their own, these are not read again after each store.
    const std::array<uint32_t, kLevels> oldest = oldest_;
    const uint32_t epoch = epoch_;
    uint16_t* const lines_of_epoch = lines_of_epoch_.begin();
    uint64_t touches = touches_;
    for (size_t at = 0; at < count; ++at) {
      const uint32_t last = std::exchange(stamp_at(at), epoch);
      uint32_t level = 0;
#pragma GCC unroll 3
      for (const uint32_t first : oldest) level += static_cast<uint32_t>(last < first);
      // The count before the oldest is spare, and takes the lines that no level had.
      --lines_of_epoch[std::max(last, oldest.back() - 1) % kKeptEpochs];
      touches += uint64_t{1} << kCountBits * level;
      report(at, level);
    }
    touches_ = touches;
  }

  void next_epoch() {
    uint32_t arrivals = 0;
    for (size_t level = kLevels; level-- > 0;) {
      held_[level] += arrivals += touches_at(level + 1);
    }
    count_of(epoch_) = static_cast<uint16_t>(count_of(epoch_) + arrivals + touches_at(0));
    touches_ = 0;
    for (size_t level = 0; level < kLevels; ++level) {
      uint32_t& oldest = oldest_[level];
      while (held_[level] - count_of(oldest) / 2 > sizes_[level] ||
             epoch_ - oldest > kKeptEpochs - 4)
        held_[level] -= count_of(oldest++);
    }
    count_of(++epoch_) = 0;
  }

  uint32_t epoch() const { return epoch_; }

 private:
  static constexpr int kCountBits = 16;
  static_assert((kLevels + 1) * kCountBits <= 64);

  uint16_t touches_at(size_t level) const {
    return static_cast<uint16_t>(touches_ >> kCountBits * level);
  }
  uint16_t& count_of(uint32_t epoch) { return lines_of_epoch_[epoch % kKeptEpochs]; }

  std::array<uint32_t, kLevels> sizes_;
  uint32_t epoch_ = 1;
  /// For each level: the oldest epoch that it holds, and its lines as of this epoch's start.
  std::array<uint32_t, kLevels> oldest_{};
  std::array<uint32_t, kLevels> held_{};
  /// The uses in this epoch, by their level.
  uint64_t touches_ = 0;
  /// For each epoch, the lines that were last used in it.
  LargeVector<uint16_t> lines_of_epoch_{kKeptEpochs};
};

}  // namespace refprof
