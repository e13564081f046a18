// The options and the result of `simulate`.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/machine/miss_counter.h"
#include "analysis/profile/arena_use.h"
#include "analysis/profile/profile.h"
#include "base/numbers.h"
#include "features/simulate/prefetch_arrays.h"

namespace refprof {

/// Some accesses, and their first-level misses without and with the stream prefetcher.
struct Tally {
  uint64_t accesses = 0;
  uint64_t base_misses = 0;
  uint64_t misses = 0;

  /// Negative if prefetching did harm.
  int64_t removed() const { return static_cast<int64_t>(base_misses - misses); }
  Tally& operator+=(const Tally& other) {
    accesses += other.accesses;
    base_misses += other.base_misses;
    misses += other.misses;
    return *this;
  }
  Tally operator-(const Tally& part) const {
    return {accesses - part.accesses, base_misses - part.base_misses, misses - part.misses};
  }
};

enum class Prefetcher : uint8_t {
  base,
  stride,
  temporal,
  /// From the train profile if there is one, else from the run's own.
  streams,
  /// From the run's own profile, beside `streams` from a train profile.
  ideal
};

constexpr std::string_view name_of(Prefetcher prefetcher) {
  constexpr std::array<std::string_view, 5> kNames{"base", "stride", "temporal", "streams",
                                                   "ideal"};
  return kNames[static_cast<size_t>(prefetcher)];
}

struct SimulationOptions {
  /// Each is simulated with each prefetcher.
  std::vector<HierarchyShape> caches{HierarchyShape()};
  /// Besides `base`, which is always simulated.
  std::vector<Prefetcher> prefetchers{Prefetcher::stride, Prefetcher::temporal,
                                      Prefetcher::streams};
  ArrayOptions arrays;
  /// A prefetch is late if its line is used fewer than this many accesses after it.
  uint64_t lead = 10;
};

/// What a stream prefetcher was given, and what it needed.
struct StreamFacts {
  size_t signatures = 0;
  size_t watched_pcs = 0;
  size_t arrays = 0;
  uint64_t array_bytes = 0;
};

struct PrefetcherResult {
  Prefetcher prefetcher = Prefetcher::base;
  MemoryCounts counts;
  std::optional<StreamFacts> streams;

  /// The formulas are in docs/json.md. Each is a fraction.
  double relative_misses(const PrefetcherResult& base) const {
    return base.counts.misses == 0 ? 1 : ratio(counts.misses, base.counts.misses);
  }
  double coverage(const PrefetcherResult& base) const { return 1 - relative_misses(base); }
  double accuracy() const { return ratio(counts.useful, counts.issued); }
  double late_share() const { return ratio(counts.late, counts.useful); }
  double extra_traffic(const PrefetcherResult& base) const {
    if (base.counts.missed_lines == 0) return 0;
    return ratio(counts.missed_lines + counts.issued, base.counts.missed_lines) - 1;
  }
};

struct CacheResult {
  HierarchyShape shape;
  /// The base comes first.
  std::vector<PrefetcherResult> prefetchers;
};

template <typename Place>
struct Attributed {
  Place place;
  Tally tally;
};

/// Where the first cache's misses are. Each list has the most base misses first, and leaves out
/// places that have none with or without prefetching.
struct MissPlaces {
  Catalog catalog;
  Tally total;
  std::vector<Attributed<std::vector<PcId>>> signatures;
  /// An instruction stands for its source line, or for itself if it has none.
  std::vector<Attributed<PcId>> lines;
  /// Indices of the catalog's origins.
  std::vector<Attributed<OriginId>> origins;
  ArenaUse arena;
};

struct Simulation {
  SimulationOptions options;
  Run run;
  bool keep_stack = false;
  /// The runs that the train profile describes; 0 if the run's own profile was used.
  size_t train_runs = 0;
  /// Set if the train profile is of another build: see `matched_percent` in compatibility.h.
  std::optional<double> matched_percent;
  std::vector<CacheResult> caches;
  MissPlaces places;

  uint64_t accesses() const { return places.total.accesses; }
};

}  // namespace refprof
