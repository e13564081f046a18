#pragma once

#include <variant>
#include <vector>

#include "features/simulate/attribution.h"
#include "features/simulate/baselines.h"
#include "features/simulate/stream_prefetcher.h"

namespace refprof {

/// Drives every cache with every prefetcher from one pass over a run's references.
class Simulator final : public ReferenceSink {
 public:
  /// `streams` and `ideal` are the profiles of those two prefetchers, and must outlive it.
  Simulator(const SimulationOptions& options, const Profile& streams, const Profile& ideal,
            Recording& recording);

  void on_references(uint32_t thread, std::span<const Reference> references) override;
  Simulation finish(const TraceEnd& end);

 private:
  /// One hierarchy with one prefetcher.
  struct Lane {
    Prefetcher kind;
    Hierarchy memory;
    std::variant<std::monostate, StridePrefetcher, TemporalPrefetcher, StreamPrefetcher> prefetcher;
    /// For each reference of the latest batch.
    std::vector<Outcome> outcomes;
  };

  void drive(Lane& lane, const Lane& base, uint32_t thread, std::span<const Reference> references);
  /// The first cache's lane with `streams`, or else its base.
  const Lane& attributed_lane() const;

  SimulationOptions options_;
  const Profile& streams_;
  const RunFacts& facts_;
  /// For each cache; the base comes first.
  std::vector<std::vector<Lane>> lanes_;
  Attribution attribution_;
};

}  // namespace refprof
