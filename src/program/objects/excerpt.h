// Keeps part of a run in memory: all of a short run, or slices from all over a long one.
#pragma once

#include <vector>

#include "base/large_vector.h"
#include "base/numbers.h"
#include "program/objects/reference.h"

namespace refprof {

/// A slice is kept with a chance that grows with its cache misses, so that a short but slow phase
/// is not missed. This is priority sampling (Duffield, Lund and Thorup).
class Excerpt {
 public:
  struct Slice {
    uint64_t number = 0;
    /// How many slices of the run it stands for.
    double weight = 1;
    /// With the loaded pointers.
    LargeVector<Reference> references;
    /// For each stretch of one thread: the thread, and where the stretch ends.
    std::vector<std::pair<uint32_t, size_t>> stretches;
    double cost = 0;
    double priority = 0;
  };

  /// `cache_bytes` is the size of the last cache of the machine that the run is to be timed on.
  explicit Excerpt(uint64_t cache_bytes);

  void add(uint32_t thread, std::span<const Reference> references);
  /// For a run in bursts: for how many references each of the next ones stands. A burst begins with
  /// a weight of 0, and such references are not kept, but show what the caches hold afterwards.
  void set_weight(double weight);
  /// Hands over the slices, in the order of the run.
  std::vector<Slice> take();
  /// The share of the run that is kept.
  double share() const;
  /// Of the lines that a burst is first to touch, the share that earlier ones had left in the
  /// cache.
  double carried_over_share() const { return ratio(carried_over_ + 1, known_firsts_ + 1); }
  uint64_t cache_bytes() const { return cache_bytes_; }

 private:
  struct CachedLine {
    uint16_t tag;
    /// The low bits of the number of the slice that used it last.
    uint16_t slice;
  };

  /// Sets their `was_cached`, and returns their cost.
  uint64_t look_up(std::span<Reference> references);
  /// Whether a line was probably in the cache, if its place was last used before this burst.
  bool was_carried_over(CachedLine before, CachedLine now);
  void close_slice();

  uint64_t cache_bytes_;
  Slice filling_;
  size_t filled_ = 0;
  std::vector<Slice> kept_;
  uint64_t closed_ = 0;
  double weight_ = 1;
  /// The sum of the weights of all closed slices.
  double run_slices_ = 0;
  size_t most_kept_ = 0;
  /// The number of the slice with which the latest burst began; 0 if the run is whole.
  uint16_t burst_start_ = 0;
  /// The first touches of places in a burst that found some line there, and those that found
  /// theirs.
  uint64_t known_firsts_ = 0;
  uint64_t carried_over_ = 0;
  /// The highest priority of a slice that was dropped.
  double threshold_ = 0;
  /// A rough, direct-mapped cache that estimates the misses of each slice. It has half the size of
  /// the last cache, which other cores share.
  std::vector<CachedLine> lines_;
};

}  // namespace refprof
