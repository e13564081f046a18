// Chooses the passes of a simulation, and refuses a train profile of another build.
#include "features/simulate/simulating.h"

#include "analysis/profile/merge.h"
#include "analysis/profile/profile_builder.h"
#include "base/error.h"
#include "features/simulate/simulator.h"

namespace refprof {

namespace {

/// Passes references on for as long as the run's modules are those of the train profile.
class BuildGuard final : public ReferenceSink {
 public:
  BuildGuard(const std::optional<NamedProfile>& train, const CodeMap& code, ReferenceSink& sink)
      : train_(train), code_(code), sink_(sink) {}

  void on_references(uint32_t thread, std::span<const Reference> references) override {
    check();
    sink_.on_references(thread, references);
  }

  void check() {
    if (std::exchange(checked_modules_, code_.modules().size()) == code_.modules().size()) return;
    if (!train_) return;
    if (const auto difference =
            build_difference(train_->profile.catalog.exported_modules(), code_.modules())) {
      throw FileError(fmt::format("{} does not fit this run: {}; record it again with this build",
                                  train_->name, *difference));
    }
  }

 private:
  const std::optional<NamedProfile>& train_;
  const CodeMap& code_;
  ReferenceSink& sink_;
  size_t checked_modules_ = 0;
};

}  // namespace

std::optional<NamedProfile> merged_train(std::span<const NamedProfile> profiles) {
  if (profiles.empty()) return {};
  return NamedProfile{profiles.front().name, merge(profiles)};
}

Simulation simulate(Recording& recording, const SimulationOptions& options,
                    const std::optional<NamedProfile>& train, const Profile& own) {
  Simulator simulator(options, train ? train->profile : own, own, recording);
  BuildGuard guard(train, recording.facts().code, simulator);
  recording.read(guard);
  guard.check();
  Simulation simulation = simulator.finish(recording.end());
  simulation.keep_stack = recording.references().keep_stack;
  simulation.train_runs = train ? train->profile.runs.size() : 0;
  return simulation;
}

Simulation simulate(std::shared_ptr<Source> source, const AnalysisOptions& analysis,
                    const SimulationOptions& options, const std::optional<NamedProfile>& train,
                    Progress& progress) {
  const ReferenceOptions& references = analysis.references;
  if (train && train->profile.options.references.keep_stack != references.keep_stack) {
    fail("{} was made {} --keep-stack, so simulate that way too", train->name,
         references.keep_stack ? "without" : "with");
  }
  const auto needs_own = [&](Prefetcher kind) {
    return kind == Prefetcher::ideal || (kind == Prefetcher::streams && !train);
  };
  if (std::ranges::none_of(options.prefetchers, needs_own)) {
    Recording recording(std::move(source), {for_simulation(references)}, progress);
    return simulate(recording, options, train, {});
  }
  Recording first(std::move(source), {.references = references, .is_replayed = true}, progress);
  const Profile own = profile_of(first, analysis);
  return simulate(*first.again(for_simulation(references)), options, train, own);
}

}  // namespace refprof
