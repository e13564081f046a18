// One core of the standard machine, whose costs profiles keep. Unlike Machine it follows every
// reference of a recording, so it is simple: its caches are fully associative, which also makes
// its results independent of where the linker and the kernel put things, and it has no clock.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "analysis/machine/recency.h"
#include "base/numbers.h"

namespace refprof {

/// Counts the changes to this model and its delays, as stored costs are comparable only within one.
inline constexpr uint32_t kStandardMachine = 1;

class StandardCore {
 public:
  static constexpr uint64_t kLineBytes = 64;
  static constexpr std::array<uint32_t, 3> kCacheLines{512, 16384, 131072};
  static constexpr uint32_t kTlbPages = 1536;
  /// `turn` is due after this many references.
  static constexpr size_t kTurnReferences = 128;

  struct Lookup {
    /// How many levels lacked the line.
    uint32_t level;
    uint32_t tlb_misses;
  };

  /// It tells this much memory apart. Past that, lines share stamps, and a few misses pass for
  /// hits.
  explicit StandardCore(uint64_t reach_bytes) : most_spans_(reach_bytes >> kSpanBits) {}

  /// Writes the indices of the addresses that `touch` must see, and returns their number. All
  /// others are in lines that this epoch has used, and so are hits that change nothing.
  size_t sift(std::span<const uint64_t> addresses, uint8_t* indices) {
    const uint64_t salt = uint64_t{lines_.epoch()} << 47;
    size_t count = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < addresses.size(); ++at) {
      const uint64_t line = addresses[at] / kLineBytes;
      indices[count] = static_cast<uint8_t>(at);
      const uint64_t key = line ^ salt;
      count += static_cast<size_t>(
          std::exchange(sieve_[line * kGoldenRatio >> (64 - kSieveBits)], key) != key);
    }
    return count;
  }

  [[gnu::always_inline]] Lookup touch(uint64_t address) {
    const uint64_t span = address >> kSpanBits;
    RecentSpan& recent = recent_spans_[span % recent_spans_.size()];
    if (recent.span != span) [[unlikely]]
      recent = {span, place_of_span(span)};
    SpanStamps& stamps = stamps_[recent.place];
    ++touches_;
    return {lines_.touch(stamps.lines[address / kLineBytes % stamps.lines.size()]),
            pages_.touch(stamps.pages[address / kPageBytes % stamps.pages.size()])};
  }

  /// Ends the epoch if it is long enough. The lengths vary, so that they keep step with no loop.
  void turn() {
    if (touches_ < 64 + (scrambled(lines_.epoch()) >> 57)) return;
    touches_ = 0;
    lines_.next_epoch();
    pages_.next_epoch();
    if (lines_.epoch() == UINT32_MAX) *this = StandardCore(most_spans_ << kSpanBits);
  }

  size_t memory_bytes() const {
    return sizeof *this + stamps_.memory_bytes() + 4 * size_t{Recency<1>::kKeptEpochs};
  }

 private:
  static constexpr uint64_t kPageBytes = 4096;
  static constexpr int kSpanBits = 21;
  static constexpr int kSieveBits = 10;

  struct SpanStamps {
    std::array<uint32_t, (1 << kSpanBits) / kLineBytes> lines;
    std::array<uint32_t, (1 << kSpanBits) / kPageBytes> pages;
  };
  struct RecentSpan {
    uint64_t span = UINT64_MAX;
    size_t place = 0;
  };

  [[gnu::noinline]] size_t place_of_span(uint64_t span) {
    if (const auto known = places_.find(span); known != places_.end()) return known->second;
    if (stamps_.size() == most_spans_) return (scrambled(span) >> 32) % most_spans_;
    stamps_.extend(1);
    return places_[span] = stamps_.size() - 1;
  }

  size_t most_spans_;
  Recency<3> lines_{kCacheLines};
  Recency<1> pages_{{kTlbPages}};
  uint64_t touches_ = 0;
  std::array<uint64_t, 1 << kSieveBits> sieve_{};
  std::array<RecentSpan, 512> recent_spans_;
  absl::flat_hash_map<uint64_t, size_t> places_;
  LargeVector<SpanStamps> stamps_;
};

}  // namespace refprof
