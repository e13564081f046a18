// Walks a stack by simple rules, which the supervisor distils from call frame information.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace refprof::native {

/// How to find the caller's frame from one instruction.
struct FrameRule {
  enum Base : uint8_t {
    /// The address is no code, so what led to it was no return address.
    kNoCode,
    kOutermost,
    kStackPointer,
    kFramePointer,
    /// The frame was realigned: its address is stored near the frame pointer, and the caller's
    /// frame pointer is at it.
    kStored,
  };
  /// Added to the base, it gives the caller's stack pointer.
  int32_t offset;
  /// Where the caller's frame pointer is, from its stack pointer; 0 if it is unchanged.
  int16_t saved_frame_pointer;
  Base base;
};

/// A cache that the supervisor fills and all threads read. An entry is one word, so it needs no
/// lock.
struct FrameRules {
  static constexpr int kIndexBits = 16;
  static constexpr uint64_t kEntries = 1 << 17;
  static constexpr uint64_t kWays = 4;

  /// Each is a pc above an index into `rules`, or 0.
  std::array<std::atomic<uint64_t>, kEntries + kWays> entries;
  std::array<FrameRule, 1 << kIndexBits> rules;

  /// Nearby instructions share pages of the table.
  static uint64_t home_of(uint64_t pc) { return ((pc >> 2) + (pc >> 19) * 40503) % kEntries; }

  const FrameRule* find(uint64_t pc) const {
    for (uint64_t way = 0; way < kWays; ++way) {
      const uint64_t entry = entries[home_of(pc) + way].load(std::memory_order_acquire);
      if (entry >> kIndexBits == pc) return &rules[static_cast<uint16_t>(entry)];
    }
    return nullptr;
  }
};

struct Frame {
  uint64_t pc;
  uint64_t stack_pointer;
  uint64_t frame_pointer;
};

/// Calls `visit(frame)` for at most `most` frames, outwards. A caller's pc lies inside its call.
/// `load(address)` gives 0 for memory that cannot be read.
template <typename RuleAt, typename Load, typename Visit>
void walk_stack(Frame frame, uint64_t most, RuleAt rule_at, Load load, Visit visit) {
  constexpr uint64_t kMaxFrameBytes = 64 << 20;
  for (; most > 0 && frame.pc >> 47 == 0; --most) {
    const FrameRule rule = rule_at(frame.pc);
    if (rule.base == FrameRule::kNoCode) return;
    visit(frame);
    if (rule.base == FrameRule::kOutermost) return;
    const bool by_stack = rule.base == FrameRule::kStackPointer;
    uint64_t caller = (by_stack ? frame.stack_pointer : frame.frame_pointer) + rule.offset;
    if (rule.base == FrameRule::kStored) {
      caller = load(caller);
      frame.frame_pointer = load(frame.frame_pointer);
    }
    if (caller - frame.stack_pointer - 1 >= kMaxFrameBytes) return;
    if (rule.saved_frame_pointer != 0)
      frame.frame_pointer = load(caller + rule.saved_frame_pointer);
    frame.pc = load(caller - 8) - 1;
    frame.stack_pointer = caller;
  }
}

}  // namespace refprof::native
