// Finds how many bytes of a fetched line get used. It watches the lines of some misses in a row,
// for as long as they would stay in the first cache, or for some thousand references.
#pragma once

#include "analysis/machine/standard_core.h"
#include "program/objects/reference.h"

namespace refprof {

/// A bit for each byte that the access has in its first line.
constexpr uint64_t bytes_in_line(uint64_t address, uint32_t size_bytes) {
  const uint64_t bits = size_bytes >= 64 ? UINT64_MAX : (uint64_t{1} << size_bytes) - 1;
  return bits << address % StandardCore::kLineBytes;
}

class LineWatch {
 public:
  void start() {
    *this = {};
    is_watching_ = true;
  }
  bool is_watching() const { return is_watching_; }

  /// These three are for while it is watching.
  void on_miss(PcId pc, uint64_t address) {
    Line& line = line_at(address);
    if (++misses_ <= kWatchedMisses && turns_ < kOpenTurns && line.number == kNoLine)
      line = {address / StandardCore::kLineBytes, 0, pc};
  }
  void on_reference(uint64_t address, uint32_t size_bytes) {
    Line& line = line_at(address);
    if (line.number == address / StandardCore::kLineBytes)
      line.used |= bytes_in_line(address, size_bytes);
  }
  /// When the watch ends, `report(pc, bytes)` hears of each line, with the instruction that missed
  /// it.
  void end_turn(auto report) {
    if (++turns_ < kTurns && misses_ < StandardCore::kCacheLines[0]) return;
    for (const Line& line : lines_) {
      if (line.number != kNoLine) report(line.pc, std::popcount(line.used));
    }
    is_watching_ = false;
  }

  /// The longest watch.
  static constexpr uint32_t kTurns = 24;

 private:
  static constexpr uint64_t kNoLine = UINT64_MAX;
  static constexpr uint32_t kWatchedMisses = 64;
  static constexpr uint32_t kOpenTurns = 6;

  struct Line {
    uint64_t number = kNoLine;
    uint64_t used = 0;
    PcId pc{};
  };

  Line& line_at(uint64_t address) {
    return lines_[address / StandardCore::kLineBytes * kGoldenRatio >> 56];
  }

  std::array<Line, 256> lines_;
  bool is_watching_ = false;
  uint32_t turns_ = 0;
  uint32_t misses_ = 0;
};

}  // namespace refprof
