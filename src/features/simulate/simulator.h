// Drives every cache with every prefetcher, in one pass over a run's references.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "analysis/machine/prefetchers.h"
#include "features/simulate/attribution.h"
#include "features/simulate/stream_prefetcher.h"

namespace refprof {

class Simulator final : public ReferenceSink {
 public:
  /// `streams` and `ideal` are the profiles of those two prefetchers, and must outlive it.
  Simulator(const SimulationOptions& options, const Profile& streams, const Profile& ideal,
            Recording& recording);

  void on_references(uint32_t thread, std::span<const Reference> references) override;
  Simulation finish(const TraceEnd& end);

 private:
  template <typename Hardware>
  using Counted = Machine<MissCounter, Hardware>;
  using AnyMachine =
      std::variant<Counted<NoPrefetcher>, Counted<StridePrefetcher>, Counted<TemporalPrefetcher>>;

  /// One shape of cache with one prefetcher.
  struct Lane {
    Prefetcher kind;
    AnyMachine machine;
    std::optional<StreamPrefetcher> streams;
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
