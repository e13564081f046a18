#include "features/simulate/simulating.h"

#include "analysis/profile/merge.h"
#include "analysis/profile/profiling.h"
#include "base/error.h"
#include "features/simulate/simulator.h"

namespace refprof {

namespace {

/// Passes references on for as long as the run's modules are those of the train profiles.
class BuildGuard final : public ReferenceSink {
 public:
  BuildGuard(std::span<const NamedProfile> train, const CodeMap& code, ReferenceSink& sink)
      : train_(train), code_(code), sink_(sink) {}

  void on_references(uint32_t thread, std::span<const Reference> references) override {
    check();
    sink_.on_references(thread, references);
  }

  void check() {
    if (std::exchange(checked_modules_, code_.modules().size()) == code_.modules().size()) return;
    for (const auto& [name, profile] : train_) {
      if (const auto difference = build_difference(profile.catalog.modules, code_.modules())) {
        throw FileError(fmt::format("{} does not fit this run: {}; record it again with this build",
                                    name, *difference));
      }
    }
  }

 private:
  std::span<const NamedProfile> train_;
  const CodeMap& code_;
  ReferenceSink& sink_;
  size_t checked_modules_ = 0;
};

}  // namespace

Simulation simulate_source(const Source& source, const AnalysisOptions& analysis,
                           const SimulationOptions& options, std::span<const NamedProfile> train,
                           Progress& progress, const Profile* own) {
  const Profile merged = train.empty() ? Profile() : merge(train);
  if (!train.empty() && merged.options.references.keep_stack != analysis.references.keep_stack) {
    fail("{} was made {} --keep-stack, so simulate that way too", train.front().name,
         analysis.references.keep_stack ? "without" : "with");
  }
  Rereader passes(source);
  Profile made;
  const auto needs_own = [&](Prefetcher kind) {
    return kind == Prefetcher::ideal || (kind == Prefetcher::streams && train.empty());
  };
  if (own == nullptr && std::ranges::any_of(options.prefetchers, needs_own)) {
    made = profile_source(passes.first(), analysis, progress);
  }
  if (own == nullptr) own = &made;

  RunFacts facts;
  Simulator simulator(options, train.empty() ? *own : merged, *own, facts);
  BuildGuard guard(train, facts.code, simulator);
  // Naming data by line would blur the origins of objects that share one.
  ReferenceOptions references = analysis.references;
  references.granularity = Granularity::object;
  const TraceEnd end = read_references(passes.next(), references, facts, guard, progress);
  guard.check();
  Simulation simulation = simulator.finish(end);
  simulation.keep_stack = references.keep_stack;
  simulation.train_runs = merged.runs.size();
  return simulation;
}

}  // namespace refprof
