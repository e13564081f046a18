// Keeps a bounded part of a run in memory: all of a short run, and windows from all over a long
// one.
#pragma once

#include <vector>

#include "base/large_vector.h"
#include "program/objects/reference.h"

namespace refprof {

/// It cuts the run into windows, and keeps each with a chance that grows with its cache misses, so
/// that a short but slow phase is not missed. This is priority sampling (Duffield, Lund and
/// Thorup).
class Excerpt {
 public:
  struct Window {
    uint64_t number = 0;
    /// How many windows of the run it stands for.
    double weight = 1;
    /// With the loaded pointers.
    LargeVector<Reference> references;
    /// For each stretch of one thread: the thread, and where the stretch ends.
    std::vector<std::pair<uint32_t, size_t>> stretches;
    double cost = 0;
    double priority = 0;
  };

  void add(uint32_t thread, std::span<const Reference> references);
  /// Hands over the windows, in the order of the run.
  std::vector<Window> take();
  /// The share of the run that is kept.
  double share() const;

 private:
  static constexpr int kLineIndexBits = 15;

  void close_window();

  Window filling_;
  size_t filled_ = 0;
  std::vector<Window> kept_;
  uint64_t closed_ = 0;
  /// The highest priority of a window that was dropped.
  double threshold_ = 0;
  /// A direct-mapped cache, which is enough to tell slow windows from quick ones.
  std::vector<uint32_t> lines_ = std::vector<uint32_t>(1 << kLineIndexBits);
};

}  // namespace refprof
