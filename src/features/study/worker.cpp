// Does one job: records an input, and makes all its profiles or simulates its prefetching.
#include <absl/strings/str_join.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "analysis/profile/profile_builder.h"
#include "analysis/profile/profile_file.h"
#include "base/error.h"
#include "features/simulate/simulating.h"
#include "features/study/job.h"
#include "input/record/record.h"

namespace refprof {

namespace {

namespace fs = std::filesystem;

/// Each anchored length has an engine of its own, which takes up to about 25 bytes a reference.
/// The engines of one pass together get no more references than this.
constexpr uint64_t kReferencesPerPass = 80'000'000;

/// Keeps the user's environment from the recorded program. TMPDIR stays for refprof's scratch
/// files, and the workload overrides it.
void clear_environment() {
  const char* set = std::getenv("TMPDIR");
  const std::string scratch = set != nullptr && *set != 0 ? set : "/tmp";
  clearenv();
  setenv("TMPDIR", scratch.c_str(), 1);
}

/// One execution of a workload, which can be read several times.
class WorkloadRun {
 public:
  explicit WorkloadRun(const Workload& workload) : workload_(workload) {}

  /// The next pass over the execution, not yet read. It is valid until the next call.
  Recording& next_pass(const ReferenceOptions& references, bool is_last) {
    latest_ =
        latest_ ? latest_->again(references)
                : std::make_unique<Recording>(
                      source(), RecordingOptions{.references = references, .is_replayed = !is_last},
                      progress_);
    return *latest_;
  }

  /// Fails if the run went wrong, since its profile would silently spoil every figure.
  void check(const Run& run, uint64_t references) const {
    if (!workload_.command.empty()) {
      if (run.truncated) {
        fail("the recording lost references. {}", absl::StrJoin(run.warnings, " "));
      }
      if (run.status != ExitStatus{workload_.exit_status}) {
        fail("{} ended with {}{}", workload_.command[0], run.status.describe(),
             run.status.signal == 0 ? "; if that is right, give exit_status" : "");
      }
    }
    if (references == 0) {
      fail("there are no references{}", workload_.references.skip > 0 ? " after skip" : "");
    }
  }

 private:
  std::shared_ptr<Source> source() {
    if (workload_.command.empty()) {
      return stored_trace(workload_.trace, workload_.input_format);
    }
    Command command{.arguments = workload_.command, .folder = workload_.folder};
    for (const auto& [name, value] : workload_.environment) command.environment[name] = value;
    command.descriptors[STDIN_FILENO] =
        stdin_.emplace(File::open(workload_.stdin_path)).descriptor();
    return live_program({std::move(command)});
  }

  const Workload& workload_;
  std::optional<File> stdin_;
  Progress progress_;
  std::unique_ptr<Recording> latest_;
};

/// Takes the variants for the next pass out of `left`. One grammar serves all lengths, but each
/// anchored length costs memory, so only one runs while the number of references is unknown.
std::vector<StreamOptions> take_pass(std::vector<StreamOptions>& left, uint64_t references) {
  const Engine engine = left.front().engine;
  uint64_t count = std::ranges::count(left, engine, &StreamOptions::engine);
  if (engine == Engine::anchored) {
    count = references == 0 ? 1 : std::clamp<uint64_t>(kReferencesPerPass / references, 1, count);
  }
  const auto end = left.begin() + static_cast<ptrdiff_t>(count);
  std::vector<StreamOptions> taken(left.begin(), end);
  left.erase(left.begin(), end);
  return taken;
}

FileDigest save_profile(const Profile& profile, const fs::path& folder) {
  const StreamOptions& options = profile.options.streams;
  const std::string name = profile_name(options.engine, options.max_length);
  AtomicFile output(folder / name);
  write_profile(profile, output.file());
  output.commit();
  return {name, digest_of(folder / name)};
}

void make_profiles(const Job& job, const fs::path& folder, Receipt& receipt) {
  for (const fs::path& old : std::vector<fs::path>(fs::directory_iterator(folder), {})) {
    if (old.extension() == ".refprof") fs::remove(old);
  }
  std::vector<StreamOptions> left;
  for (const Engine engine : job.grid.engines) {
    for (const uint32_t length : job.grid.lengths) left.push_back(job.grid.options(engine, length));
  }
  WorkloadRun run(job.workload);
  uint64_t references = 0;
  while (!left.empty()) {
    const std::vector<StreamOptions> variants = take_pass(left, references);
    Recording& recording = run.next_pass(job.workload.references, left.empty());
    ProfileBuilder builder(
        {.references = job.workload.references, .memory_limit = job.workload.memory_limit},
        variants, recording);
    recording.read(builder);
    builder.finish(recording.end(), [&](const Profile& profile) {
      references = profile.references();
      run.check(profile.runs.front(), references);
      receipt.files.push_back(save_profile(profile, folder));
    });
    if (!left.empty() || job.workload.command.empty()) continue;
    for (const Module& module : recording.facts().code.modules()) {
      if (!module.path.empty()) receipt.files.push_back({module.path, digest_of(module.path)});
    }
  }
}

MissCounts count_misses(const Simulation& simulation) {
  MissCounts counts{.accesses = simulation.accesses(), .train_inputs = simulation.train_runs};
  for (const PrefetcherResult& result : simulation.caches.front().prefetchers) {
    if (result.prefetcher == Prefetcher::base) counts.base = result.counts.misses;
    if (result.prefetcher == Prefetcher::stride) counts.stride = result.counts.misses;
    if (result.prefetcher == Prefetcher::ideal) counts.ideal = result.counts.misses;
    if (result.prefetcher == Prefetcher::streams) counts.expected = result.counts.misses;
  }
  return counts;
}

void simulate_prefetching(const Job& job, const fs::path& folder, Receipt& receipt) {
  SimulationOptions options{.caches = {{.levels = {job.cache}}},
                            .prefetchers = {Prefetcher::stride, Prefetcher::ideal}};
  if (!job.train_folders.empty()) options.prefetchers.push_back(Prefetcher::streams);
  WorkloadRun run(job.workload);
  for (const Engine engine : job.grid.engines) {
    const std::string name = profile_name(engine, job.grid.lengths.at(0));
    const Profile own = read_profile(folder / name);
    std::vector<NamedProfile> train;
    for (const fs::path other : job.train_folders) {
      train.push_back({other / name, read_profile(folder / other / name)});
    }
    Recording& recording =
        run.next_pass(for_simulation(own.options.references), engine == job.grid.engines.back());
    const Simulation simulation = simulate(recording, options, merged_train(train), own);
    run.check(simulation.run, simulation.accesses());
    receipt.misses.push_back(count_misses(simulation));
  }
}

}  // namespace

void do_job(const JobFiles& files) {
  // A recording survives Ctrl-C and scancel, and the program may react by exiting early with status
  // 0. Dying with the parent keeps such a run from getting a receipt.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const Job job = read_job(files);
  const Descriptor lock = take_lock(files.lock(), true);
  DigestCache digests;
  if (is_done(job, files, digests)) return;
  fs::remove(files.receipt());
  Receipt receipt{key_of(job)};
  try {
    if (job.version != REFPROF_VERSION) fail("the job is for refprof {}", job.version);
    clear_environment();
    if (job.kind == JobKind::profile) {
      make_profiles(job, files.folder(), receipt);
    } else {
      simulate_prefetching(job, files.folder(), receipt);
    }
  } catch (const std::exception& error) {
    write_receipt({receipt.job_key, error.what()}, files);
    throw;
  }
  write_receipt(receipt, files);
}

}  // namespace refprof
