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
  static constexpr uint32_t kLineBytes = 64;
  static constexpr std::array<uint32_t, 3> kCacheLines{512, 16384, 131072};
  static constexpr uint32_t kTlbPages = 1536;

  struct Lookup {
    /// How many levels lacked the line.
    uint32_t level;
    uint32_t tlb_misses;
  };

  /// It tells this much memory apart. Past that, lines share stamps, and a few misses pass for
  /// hits.
  explicit StandardCore(uint64_t reach_bytes) : most_spans_(reach_bytes >> kSpanBits) {}

  /// Where the stamps of an address are kept, for good.
  struct Place {
    uint32_t line;
    uint32_t page;
  };

  /// Also lets the host load what `touch` will read.
  [[gnu::always_inline]] Place place_of(uint64_t address) {
    const uint64_t span = address >> kSpanBits;
    RecentSpan& recent = recent_spans_[span % recent_spans_.size()];
    if (recent.span != span) [[unlikely]]
      recent = {span, start_of_span(span)};
    const auto inside = static_cast<uint32_t>(address % (1 << kSpanBits));
    const Place place{recent.start + inside / kLineBytes,
                      recent.start + kSpanLines + inside / kPageBytes};
    load_early(&stamps_[place.line]);
    return place;
  }

  /// A line that this epoch has touched need not be touched again.
  void touch(std::span<const Place> places, Lookup* lookups) {
    uint32_t* const stamps = stamps_.begin();
    lines_.touch(
        places.size(), [&](size_t at) -> uint32_t& { return stamps[places[at].line]; },
        [&](size_t at, uint32_t level) { lookups[at].level = level; });
    pages_.touch(
        places.size(), [&](size_t at) -> uint32_t& { return stamps[places[at].page]; },
        [&](size_t at, uint32_t level) { lookups[at].tlb_misses = level; });
  }

  /// An epoch should have about a hundred touches. See Recency.
  void next_epoch() {
    lines_.next_epoch();
    pages_.next_epoch();
    if (lines_.epoch() < UINT32_MAX) return;
    std::ranges::fill(stamps_, 0);
    lines_ = Recency<3>(kCacheLines);
    pages_ = Recency<1>({kTlbPages});
  }

  size_t memory_bytes() const {
    return sizeof *this + stamps_.memory_bytes() + 4 * size_t{Recency<1>::kKeptEpochs};
  }

 private:
  static constexpr uint32_t kPageBytes = 4096;
  static constexpr int kSpanBits = 21;
  /// A span has the stamps of its lines, and then those of its pages.
  static constexpr uint32_t kSpanLines = (1 << kSpanBits) / kLineBytes;
  static constexpr uint32_t kSpanStamps = kSpanLines + (1 << kSpanBits) / kPageBytes;

  struct RecentSpan {
    uint64_t span = UINT64_MAX;
    uint32_t start = 0;
  };

  [[gnu::noinline]] uint32_t start_of_span(uint64_t span) {
    if (const auto known = starts_.find(span); known != starts_.end()) return known->second;
    if (starts_.size() == most_spans_)
      return static_cast<uint32_t>((scrambled(span) >> 32) % most_spans_ * kSpanStamps);
    stamps_.extend(kSpanStamps);
    return starts_[span] = static_cast<uint32_t>(stamps_.size() - kSpanStamps);
  }

  size_t most_spans_;
  Recency<3> lines_{kCacheLines};
  Recency<1> pages_{{kTlbPages}};
  std::array<RecentSpan, 512> recent_spans_;
  absl::flat_hash_map<uint64_t, uint32_t> starts_;
  LargeVector<uint32_t> stamps_;
};

}  // namespace refprof
