// Chooses the passes of a simulation, and matches a train profile of another build with the run.
#include "features/simulate/simulating.h"

#include "analysis/profile/merge.h"
#include "analysis/profile/profile_builder.h"
#include "base/error.h"
#include "features/simulate/simulator.h"
#include "program/code/shapes.h"

namespace refprof {

namespace {

/// Passes references on for as long as the run's modules are those of the train profile.
class BuildGuard final : public ReferenceSink {
 public:
  BuildGuard(const std::optional<NamedProfile>& train, const CodeMap& code, ReferenceSink& sink)
      : train_(train), code_(code), sink_(sink) {}

  void on_references(uint32_t thread, std::span<const Reference> references) override {
    if (is_trains_build()) return sink_.on_references(thread, references);
    references_by_pc_.resize(code_.pcs().size());
    for (const Reference& it : references) ++references_by_pc_[pc_of(it.element)];
  }

  /// Those that it did not pass on.
  const std::vector<double>& references_by_pc() const { return references_by_pc_; }

  bool is_trains_build() {
    if (train_ &&
        std::exchange(checked_modules_, code_.modules().size()) != code_.modules().size()) {
      differs_ |= are_other_builds(train_->profile.catalog.modules, code_.modules());
    }
    return !differs_;
  }

 private:
  const std::optional<NamedProfile>& train_;
  const CodeMap& code_;
  ReferenceSink& sink_;
  size_t checked_modules_ = 0;
  bool differs_ = false;
  std::vector<double> references_by_pc_;
};

Simulation finished(Simulator& simulator, const Recording& recording, size_t train_runs) {
  Simulation simulation = simulator.finish(recording.end());
  simulation.keep_stack = recording.references().keep_stack;
  simulation.train_runs = train_runs;
  return simulation;
}

/// `first` has been read. The train's instructions are replaced by their matches in that run.
Simulation simulate_other_build(Recording& first, std::vector<double> references,
                                const SimulationOptions& options, NamedProfile train,
                                const Profile& own) {
  first.namer().name_code();
  Catalog run = first.namer().catalog();
  references.resize(run.instructions.size());
  LoopCode code(run.modules);
  add_marks(run, marks_of(first.facts().code, code));
  CatalogUnion catalogs;
  catalogs.add(run, references);
  const CatalogUnion::Mapping mapping =
      catalogs.add(train.profile.catalog, train.profile.references_by_pc);
  const double matched =
      matched_percent(first.name(), catalogs.catalog(), train.name, train.profile, mapping);
  train.profile.catalog = std::move(catalogs.catalog());
  for (Signature& signature : train.profile.signatures)
    signature.pcs = mapping.translate(signature.pcs);

  const std::unique_ptr<Recording> second = first.again(first.references());
  Simulator simulator(options, train.profile, own, *second);
  second->read(simulator);
  Simulation simulation = finished(simulator, *second, train.profile.runs.size());
  simulation.matched_percent = matched;
  return simulation;
}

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
  if (train && !guard.is_trains_build()) {
    if (!recording.can_replay())
      fail("{} is of another build than {}", train->name, recording.name());
    return simulate_other_build(recording, guard.references_by_pc(), options, *train, own);
  }
  return finished(simulator, recording, train ? train->profile.runs.size() : 0);
}

Simulation simulate(std::shared_ptr<Source> source, const AnalysisOptions& analysis,
                    const SimulationOptions& options, const std::optional<NamedProfile>& train,
                    Progress& progress) {
  const ReferenceOptions& references = analysis.references;
  if (train && train->profile.catalog.has_plain_events())
    fail("{}: plain counts have no streams to train on", train->name);
  if (train && train->profile.options.references.keep_stack != references.keep_stack) {
    fail("{} was made {} --keep-stack, so simulate that way too", train->name,
         references.keep_stack ? "without" : "with");
  }
  const auto needs_own = [&](Prefetcher kind) {
    return kind == Prefetcher::ideal || (kind == Prefetcher::streams && !train);
  };
  if (std::ranges::none_of(options.prefetchers, needs_own)) {
    Recording recording(
        std::move(source),
        {.references = for_simulation(references), .is_replayed = train.has_value()}, progress);
    return simulate(recording, options, train, {});
  }
  Recording first(std::move(source), {.references = references, .is_replayed = true}, progress);
  const Profile own = profile_of(first, analysis);
  return simulate(*first.again(for_simulation(references)), options, train, own);
}

}  // namespace refprof
