// Gives each batch of references to one machine after the other, and collects their counts.
#include "features/simulate/simulator.h"

#include <set>

#include "analysis/profile/profile_builder.h"

namespace refprof {

Simulator::Simulator(const SimulationOptions& options, const Profile& streams, const Profile& ideal,
                     Recording& recording)
    : options_(options), streams_(streams), facts_(recording.facts()), attribution_(recording) {
  std::set kinds(options.prefetchers.begin(), options.prefetchers.end());
  kinds.insert(Prefetcher::base);
  for (const HierarchyShape& shape : options.caches) {
    lanes_.emplace_back().reserve(kinds.size());
    for (const Prefetcher kind : kinds) {
      Lane& lane = lanes_.back().emplace_back(
          Lane{kind, kind == Prefetcher::stride
                         ? AnyMachine(Counted<StridePrefetcher>(shape, options.lead))
                     : kind == Prefetcher::temporal
                         ? AnyMachine(Counted<TemporalPrefetcher>(shape, options.lead))
                         : AnyMachine(Counted<NoPrefetcher>(shape, options.lead))});
      if (kind == Prefetcher::streams) lane.streams.emplace(streams, options.arrays);
      if (kind == Prefetcher::ideal) lane.streams.emplace(ideal, options.arrays);
    }
  }
}

void Simulator::on_references(uint32_t thread, std::span<const Reference> references) {
  for (std::vector<Lane>& of_cache : lanes_) {
    for (Lane& lane : of_cache) drive(lane, of_cache.front(), thread, references);
  }
  attribution_.add(references, lanes_.front().front().outcomes, attributed_lane().outcomes);
}

void Simulator::drive(Lane& lane, const Lane& base, uint32_t thread,
                      std::span<const Reference> references) {
  lane.outcomes.resize(references.size());
  const std::span outcomes(lane.outcomes);
  const auto access = [&](auto& machine, size_t at) __attribute__((always_inline)) {
    const Reference& it = references[at];
    return outcomes[at] =
               machine.access({it.address, it.size_bytes, pc_of(it.element), thread, it.is_store});
  };
  if (!lane.streams) {
    const auto run = [&](auto& machine) {
      for (size_t at = 0; at < references.size(); ++at) access(machine, at);
    };
    return std::visit(run, lane.machine);
  }
  auto& machine = std::get<Counted<NoPrefetcher>>(lane.machine);
  lane.streams->prepare(thread, facts_.code);
  for (size_t at = 0; at < references.size(); ++at) {
    const bool missed = access(machine, at) == Outcome::miss;
    lane.streams->observe(references[at], {1, base.outcomes[at] == Outcome::miss, missed}, machine);
  }
}

const Simulator::Lane& Simulator::attributed_lane() const {
  const auto lane = std::ranges::find(lanes_.front(), Prefetcher::streams, &Lane::kind);
  return lane != lanes_.front().end() ? *lane : lanes_.front().front();
}

Simulation Simulator::finish(const TraceEnd& end) {
  Simulation simulation{options_, describe_run(facts_, end)};
  for (size_t cache = 0; cache < lanes_.size(); ++cache) {
    simulation.caches.push_back({options_.caches[cache]});
    for (Lane& lane : lanes_[cache]) {
      PrefetcherResult result{
          lane.kind, std::visit([](const auto& it) { return it.meter().counts(); }, lane.machine)};
      if (auto& streams = lane.streams) {
        streams->finish();
        result.streams = {streams->trie().signature_count(), streams->trie().watched_count(),
                          streams->arrays().peak_count(), streams->arrays().peak_bytes()};
      }
      simulation.caches.back().prefetchers.push_back(result);
    }
  }
  const auto& streams = attributed_lane().streams;
  simulation.places = attribution_.finish(
      streams_, streams ? std::span(streams->tallies()) : std::span<const Tally>());
  return simulation;
}

}  // namespace refprof
