// A slow and obvious model of caches, as an oracle for the real one.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "analysis/machine/miss_counter.h"

namespace refprof {

/// Each set is a list of lines, the least recent first.
class NaiveCache {
 public:
  explicit NaiveCache(const CacheShape& shape) : shape_(shape) {}

  bool touch(uint64_t address) {
    const uint64_t line = address / shape_.line_bytes;
    std::vector<uint64_t>& set = sets_[line % (shape_.lines / shape_.ways)];
    const bool hit = std::erase(set, line) > 0;
    set.push_back(line);
    evicted.reset();
    if (set.size() > shape_.ways) {
      evicted = set.front() * shape_.line_bytes;
      set.erase(set.begin());
    }
    return hit;
  }

  /// The first address of each line that those bytes touch.
  std::vector<uint64_t> lines_of(uint64_t address, uint32_t size_bytes) const {
    std::vector<uint64_t> lines;
    for (uint64_t byte = address; byte >= address && byte - address < size_bytes; ++byte) {
      const uint64_t line = byte - byte % shape_.line_bytes;
      if (lines.empty() || lines.back() != line) lines.push_back(line);
    }
    return lines;
  }

  /// By the latest touch.
  std::optional<uint64_t> evicted;

 private:
  CacheShape shape_;
  std::map<uint64_t, std::vector<uint64_t>> sets_;
};

/// What Machine<MissCounter> does, from the definitions in docs/simulate.md.
class NaiveMemory {
 public:
  NaiveMemory(const HierarchyShape& shape, uint64_t lead)
      : levels_(shape.levels.begin(), shape.levels.end()), tlb_(shape.tlb), lead_(lead) {
    counts_.outer_misses.resize(levels_.size() - 1);
  }

  /// Whether it missed.
  bool access(uint64_t address, uint32_t size_bytes) {
    ++now_;
    if (tlb_) {
      bool lacked = false;
      for (const uint64_t page : tlb_->lines_of(address, size_bytes)) lacked |= !tlb_->touch(page);
      counts_.tlb_misses += lacked ? 1 : 0;
    }
    const uint64_t lines_before = counts_.missed_lines;
    for (const uint64_t line : levels_[0].lines_of(address, size_bytes)) {
      const size_t missed = fetch(line);
      for (size_t level = 0; level < missed; ++level) {
        ++(level == 0 ? counts_.missed_lines : counts_.outer_misses[level - 1]);
      }
      if (const auto unused = unused_since_.extract(line)) {
        ++counts_.useful;
        counts_.late += now_ - unused.mapped() < lead_ ? 1 : 0;
      }
    }
    counts_.misses += counts_.missed_lines > lines_before ? 1 : 0;
    return counts_.missed_lines > lines_before;
  }

  void prefetch(uint64_t address) {
    if (tlb_) tlb_->touch(address);
    const uint64_t line = levels_[0].lines_of(address, 1).front();
    if (fetch(line) == 0) {
      ++counts_.redundant;
    } else {
      ++counts_.issued;
      unused_since_[line] = now_;
    }
  }

  MemoryCounts counts() {
    counts_.still_resident = unused_since_.size();
    return counts_;
  }

 private:
  /// How many levels lacked the line.
  size_t fetch(uint64_t line) {
    size_t missed = 0;
    while (missed < levels_.size() && !levels_[missed].touch(line)) ++missed;
    if (const auto evicted = levels_[0].evicted) {
      counts_.evicted_unused += unused_since_.erase(*evicted);
    }
    return missed;
  }

  std::vector<NaiveCache> levels_;
  std::optional<NaiveCache> tlb_;
  uint64_t lead_;
  uint64_t now_ = 0;
  std::map<uint64_t, uint64_t> unused_since_;
  MemoryCounts counts_;
};

/// For comparing and printing.
inline std::vector<uint64_t> as_list(const MemoryCounts& counts) {
  std::vector list{counts.misses,         counts.missed_lines, counts.tlb_misses,
                   counts.issued,         counts.useful,       counts.evicted_unused,
                   counts.still_resident, counts.late,         counts.redundant};
  list.insert(list.end(), counts.outer_misses.begin(), counts.outer_misses.end());
  return list;
}

}  // namespace refprof
