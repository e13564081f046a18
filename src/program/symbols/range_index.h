// Finds which of many ranges, possibly overlapping, holds an address.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace refprof {

/// A Range has the members `start` and `end` (exclusive).
template <typename Range>
class RangeIndex {
 public:
  RangeIndex() = default;
  explicit RangeIndex(std::vector<Range> ranges) : ranges_(std::move(ranges)) {
    std::reverse(ranges_.begin(), ranges_.end());
    std::stable_sort(ranges_.begin(), ranges_.end(),
                     [](const Range& a, const Range& b) { return a.start < b.start; });
    uint64_t end = 0;
    for (const Range& range : ranges_) furthest_end_.push_back(end = std::max(end, range.end));
  }

  /// Of overlapping ranges, the one that starts last wins, then the one that was given first.
  const Range* find(uint64_t address) const {
    const auto after = std::partition_point(
        ranges_.begin(), ranges_.end(), [&](const Range& range) { return range.start <= address; });
    for (size_t i = after - ranges_.begin(); i > 0 && address < furthest_end_[i - 1]; --i) {
      if (address < ranges_[i - 1].end) return &ranges_[i - 1];
    }
    return nullptr;
  }

  bool overlaps(uint64_t start, uint64_t end) const {
    const auto count = std::ranges::lower_bound(ranges_, end, {}, &Range::start) - ranges_.begin();
    return count > 0 && furthest_end_[count - 1] > start;
  }

  /// Whether a smaller range starts within these bounds.
  bool has_part_in(uint64_t start, uint64_t end) const {
    const auto first = std::ranges::lower_bound(ranges_, start, {}, &Range::start);
    const auto last = std::ranges::lower_bound(ranges_, end, {}, &Range::start);
    return std::any_of(first, last,
                       [&](const Range& it) { return it.start > start || it.end < end; });
  }

 private:
  std::vector<Range> ranges_;
  std::vector<uint64_t> furthest_end_;  // Among the ranges up to each one.
};

}  // namespace refprof
