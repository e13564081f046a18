// How long the standard machine waits for each kind of miss. A change needs a new kStandardMachine.
#pragma once

#include <array>
#include <cstdint>

namespace refprof {

/// How a missing line relates to those before it.
enum Pattern : uint8_t {
  /// Its instruction moves on by a short or a steady step, so the hardware has prefetched it.
  kStreamed,
  /// It is close to the latest miss, as in one object, and comes from no further away, so that one
  /// hides it.
  kNear,
  kScattered,
  kPatterns
};

/// How an instruction's scattered misses hold up the processor.
enum class Wait : uint8_t {
  /// See LoopCode::follows_chain.
  chained,
  /// About four of them are under way at once.
  overlapped,
  /// A prefetch instruction that comes in time only takes up bandwidth.
  prefetched
};

/// `level` is the number of caches that lacked the line.
constexpr double miss_ns(Pattern pattern, uint32_t level, Wait wait) {
  constexpr std::array<double, 4> kLatency{0, 3, 12, 90};
  constexpr std::array<double, 4> kTransfer{0, 0.4, 1, 8};
  if (pattern == kStreamed) return kTransfer[level] / 2;
  if (pattern == kNear || wait == Wait::prefetched) return kTransfer[level];
  return wait == Wait::chained ? kLatency[level] : kLatency[level] / 4;
}

constexpr double tlb_miss_ns(Wait wait) { return wait == Wait::chained ? 20 : 5; }

/// A prefetch hides nothing if one of this many references after it needs its line.
inline constexpr size_t kLeastPrefetchLead = 4;

/// For every reference, of which the first cache serves only a few in a cycle. Without it, a loop
/// would seem to get worse when many narrow accesses become one wide one that crosses lines.
inline constexpr double kReferenceNs = 0.025;
/// For an access that crosses into a second line.
inline constexpr double kSplitNs = 0.1;
/// For an access to a line whose other bytes another thread writes.
inline constexpr double kFalseSharingNs = 5;

}  // namespace refprof
