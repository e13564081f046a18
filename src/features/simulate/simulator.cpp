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
      auto& prefetcher =
          lanes_.back().emplace_back(Lane{kind, Hierarchy(shape, options.lead)}).prefetcher;
      if (kind == Prefetcher::stride) prefetcher.emplace<StridePrefetcher>();
      if (kind == Prefetcher::temporal) prefetcher.emplace<TemporalPrefetcher>();
      if (kind == Prefetcher::streams || kind == Prefetcher::ideal) {
        prefetcher.emplace<StreamPrefetcher>(kind == Prefetcher::ideal ? ideal : streams,
                                             options.arrays);
      }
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
  const auto run = [&]<typename Kind>(Kind& prefetcher) {
    constexpr bool kFollowsStreams = std::is_same_v<Kind, StreamPrefetcher>;
    if constexpr (kFollowsStreams) prefetcher.prepare(thread, facts_.code);
    const std::span outcomes(lane.outcomes);
    for (size_t at = 0; at < references.size(); ++at) {
      const Reference& reference = references[at];
      const Outcome outcome = lane.memory.access(reference.address, reference.size_bytes);
      outcomes[at] = outcome;
      if constexpr (kFollowsStreams) {
        prefetcher.observe(reference,
                           {1, base.outcomes[at] == Outcome::miss, outcome == Outcome::miss},
                           lane.memory);
      } else if constexpr (!std::is_same_v<Kind, std::monostate>) {
        prefetcher.observe(reference, outcome, lane.memory);
      }
    }
  };
  std::visit(run, lane.prefetcher);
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
      PrefetcherResult result{lane.kind, lane.memory.counts()};
      if (auto* streams = std::get_if<StreamPrefetcher>(&lane.prefetcher)) {
        streams->finish();
        result.streams = {streams->trie().signature_count(), streams->trie().watched_count(),
                          streams->arrays().peak_count(), streams->arrays().peak_bytes()};
      }
      simulation.caches.back().prefetchers.push_back(result);
    }
  }
  const auto* streams = std::get_if<StreamPrefetcher>(&attributed_lane().prefetcher);
  simulation.places = attribution_.finish(
      streams_, streams != nullptr ? std::span(streams->tallies()) : std::span<const Tally>());
  return simulation;
}

}  // namespace refprof
