// The memory that a program has mapped. A word counts as an address only if it lies there; any
// other may be the user's data.
#pragma once

#include <absl/container/btree_map.h>

#include <cstdint>
#include <vector>

namespace refprof {

class MappedRanges {
 public:
  /// A range stays apart from its neighbours, as it may be a stack.
  void add(uint64_t start, uint64_t size_bytes) {
    cut(start, start + size_bytes);
    if (size_bytes > 0) starts_[start + size_bytes] = start;
  }

  void remove(uint64_t start, uint64_t size_bytes) {
    if (cut(start, start + size_bytes)) std::ranges::fill(recent_pages_, kNoPage);
  }

  /// For a heap block, which may lie in memory that was mapped while the program ran natively.
  void include(uint64_t start, uint64_t size_bytes) {
    const uint64_t last = start + std::max<uint64_t>(size_bytes, 1) - 1;
    if (holds(start) && holds(last)) return;
    const uint64_t first = start >> kPageBits << kPageBits;
    const uint64_t below = start_of(first - 1);
    const uint64_t from = below != 0 ? below : first;
    add(from, (((last >> kPageBits) + 1) << kPageBits) - from);
  }

  /// 0 if the address is not mapped.
  uint64_t start_of(uint64_t address) const {
    const auto found = starts_.upper_bound(address);
    return found != starts_.end() && found->second <= address ? found->second : 0;
  }

  bool holds(uint64_t address) {
    const uint64_t page = address >> kPageBits;
    uint64_t& recent = recent_pages_[page % kRecentPages];
    if (recent == page) return true;
    if (page == 0 || address >> 47 != 0 || start_of(address) == 0) return false;
    recent = page;
    return true;
  }

 private:
  static constexpr int kPageBits = 12;
  static constexpr size_t kRecentPages = 4096;
  static constexpr uint64_t kNoPage = UINT64_MAX;

  /// Returns whether anything was mapped there.
  bool cut(uint64_t start, uint64_t end) {
    bool has_cut = false;
    for (auto it = starts_.upper_bound(start);
         start < end && it != starts_.end() && it->second < end; it = starts_.upper_bound(start)) {
      const auto [old_end, old_start] = *it;
      starts_.erase(it);
      if (old_start < start) starts_[start] = old_start;
      if (old_end > end) starts_[old_end] = end;
      has_cut = true;
    }
    return has_cut;
  }

  /// By the ends of the ranges.
  absl::btree_map<uint64_t, uint64_t> starts_;
  std::vector<uint64_t> recent_pages_ = std::vector<uint64_t>(kRecentPages, kNoPage);
};

}  // namespace refprof
