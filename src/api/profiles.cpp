// The public functions that make, compare, merge and simulate profiles.
#include "analysis/costs/costed_profile.h"
#include "analysis/profile/comparison.h"
#include "analysis/profile/merge.h"
#include "analysis/profile/profile_file.h"
#include "api/internals.h"
#include "base/error.h"
#include "features/simulate/simulating.h"

namespace refprof::v1 {

namespace {

AnalysisOptions analysis_of(const Options& options) {
  if (!(options.sample > 0 && options.sample <= 100)) {
    fail("the sample is {}, and must be a percentage above 0", options.sample);
  }
  return {
      {.skip = options.skip,
       .limit = options.limit,
       .keep_stack = options.keep_stack,
       .granularity = options.by_line ? Granularity::line : Granularity::object,
       .sample_percent = options.sample},
      {options.engine == Engine::anchored ? refprof::Engine::anchored : refprof::Engine::sequitur,
       options.min_length, options.max_length, options.coverage, options.threshold},
      options.memory_limit};
}

std::vector<NamedProfile> named(const std::vector<Profile>& profiles) {
  return mapped(profiles, [](const Profile& profile) { return Internals::of(profile); });
}

Instruction instruction_of(const Catalog& catalog, PcId pc) {
  const refprof::Instruction& own = catalog.instructions[pc];
  const Frame frame = own.frames.empty() ? Frame() : own.frames.front();
  return {catalog.exported_path(own.pc), catalog.exported_pc(own.pc).offset, frame.function,
          frame.file, frame.line};
}

}  // namespace

const char* version() { return REFPROF_VERSION; }

Profile Profile::load(const std::filesystem::path& path) {
  return Internals::profile({path, read_profile(path)});
}

void Profile::save(const std::filesystem::path& path) const {
  AtomicFile output(path);
  write_profile(data_->profile, output.file());
  output.commit();
}

uint64_t Profile::references() const { return data_->profile.references(); }
double Profile::coverage() const { return data_->profile.coverage(); }
uint64_t Profile::threshold() const { return data_->profile.threshold; }
bool Profile::truncated() const { return data_->profile.truncated(); }
uint64_t Profile::lost_heat_bound() const { return data_->profile.lost_heat_bound(); }

std::vector<Signature> Profile::signatures(size_t most) const {
  const refprof::Profile& profile = data_->profile;
  std::vector<Signature> signatures;
  for (const refprof::Signature& own : profile.signatures) {
    if (signatures.size() == most) break;
    signatures.push_back({.heat = own.heat, .streams = own.streams});
    for (const PcId pc : own.pcs) {
      signatures.back().instructions.push_back(instruction_of(profile.catalog, pc));
    }
  }
  return signatures;
}

std::vector<std::string> Profile::warnings() const {
  std::vector<std::string> all;
  for (const Run& run : data_->profile.runs) {
    all.insert(all.end(), run.warnings.begin(), run.warnings.end());
  }
  return all;
}

Profile analyze(const Trace& trace, const Options& options) {
  const auto& source = Internals::of(trace);
  Progress unseen;
  const AnalysisOptions analysis = analysis_of(options);
  Recording recording(source, {analysis.references}, unseen);
  return Internals::profile(
      {"the profile of " + source->name(), costed_profile_of(recording, analysis)});
}

Comparison compare(const Profile& test, const Profile& train) {
  const std::vector<NamedProfile> both = named({test, train});
  require_comparable(both);
  const refprof::Comparison own =
      refprof::compare(both[0].profile, both[1].profile, both[0].name, both[1].name);
  return {own.exact.overlap,       own.set.overlap,           own.hybrid.overlap,
          own.instruction.overlap, own.exact.static_coverage, own.exact.dynamic_coverage,
          own.exact.similarity,    own.exact.relative_entropy};
}

Profile merge(const std::vector<Profile>& profiles, bool scaled) {
  if (profiles.empty()) fail("there is no profile to merge");
  return Internals::profile({"a merged profile", refprof::merge(named(profiles), {scaled})});
}

Simulation simulate(const Trace& trace, const std::string& cache, const std::vector<Profile>& train,
                    const Options& options) {
  const SimulationOptions wanted{
      .caches = {parse_hierarchy(cache)},
      .prefetchers = {Prefetcher::stride, Prefetcher::temporal, Prefetcher::streams}};
  Progress unseen;
  const refprof::Simulation own = refprof::simulate(Internals::of(trace), analysis_of(options),
                                                    wanted, merged_train(named(train)), unseen);
  const std::vector<PrefetcherResult>& results = own.caches.front().prefetchers;
  const auto misses = [&](Prefetcher kind) {
    return std::ranges::find(results, kind, &PrefetcherResult::prefetcher)->counts.misses;
  };
  return {own.accesses(), misses(Prefetcher::base), misses(Prefetcher::stride),
          misses(Prefetcher::temporal), misses(Prefetcher::streams)};
}

}  // namespace refprof::v1
