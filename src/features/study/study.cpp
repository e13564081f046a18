// Plans a study's jobs, has them run, and turns their profiles into figures and files.
#include "features/study/study.h"

#include "analysis/profile/profile_file.h"
#include "base/cgroup.h"
#include "base/error.h"
#include "features/output/output.h"
#include "features/study/figures.h"
#include "features/study/job_planning.h"
#include "features/study/study_report.h"

namespace refprof {

namespace {

namespace fs = std::filesystem;

constexpr const char* kStudyLock = "runs/.lock";

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) fail("{}: cannot create this folder: {}", path.string(), error.message());
}

/// What a job runs, as a line that a shell can repeat.
std::string log_heading(const Workload& workload) {
  if (workload.command.empty()) return fmt::format("# trace {}\n", shell_quote({workload.trace}));
  std::vector<std::string> words{"env", "-i"};
  for (const auto& [name, value] : workload.environment) {
    words.push_back(fmt::format("{}={}", name, value));
  }
  words.insert(words.end(), workload.command.begin(), workload.command.end());
  return fmt::format("$ cd {} && {} <{}\n", shell_quote({workload.folder}), shell_quote(words),
                     shell_quote({workload.stdin_path}));
}

/// The traces, the standard inputs, and every argument taken as a path.
std::vector<std::string> files_named_in(const Manifest& manifest) {
  std::vector<std::string> paths;
  for (const StudyProgram& program : manifest.programs) {
    for (const StudyInput& input : program.inputs) {
      const Workload& workload = input.workload;
      paths.insert(paths.end(), {workload.trace, workload.stdin_path});
      paths.insert(paths.end(), input.depends.begin(), input.depends.end());
      for (const std::string& word : workload.command) {
        paths.push_back(fs::path(workload.folder) / word);
      }
    }
  }
  return paths;
}

/// Fails if a result would replace an input, or a file that no study wrote.
void guard_results(const fs::path& folder, const Manifest& manifest,
                   const std::string& manifest_path) {
  OutputGuard guard{.inputs = files_named_in(manifest)};
  guard.inputs.push_back(manifest_path);
  std::error_code ignored;
  const bool is_known = fs::exists(folder / kStudyLock, ignored);
  for (const auto& [name, unused] : study_as_files({manifest.options}, "")) {
    const fs::path path = folder / name;
    if (!kind_of_file(path)) continue;
    if (!is_known) refuse_output(path, "a result would replace this file, which no study wrote");
    guard.check(path, kind_of_format(path.extension().string().substr(1)));
  }
}

/// An input on its way through the jobs.
struct Task {
  const StudyProgram* program;
  const StudyInput* input;
  fs::path folder;
  Job job;
  /// The receipt of the latest job, if that succeeded.
  std::optional<Receipt> receipt;
};

/// A study's work in its folder, which must exist and be locked.
class Study {
 public:
  Study(const Manifest& manifest, RunnerOptions runner, FinishedStudy& outcome)
      : manifest_(manifest), runner_(std::move(runner)), outcome_(outcome) {
    if (!runner_.slurm && runner_.at_once == 0) {
      runner_.at_once = default_jobs_at_once(manifest_, cgroup_memory_limit());
    }
  }

  /// Makes the profiles, then the simulations, which need them, and then compares the profiles.
  void run(Progress& progress) {
    progress.begin("looking for changes");
    std::vector<Task> tasks = plan_profile_tasks();
    progress.begin("profiling", "inputs done", tasks.size());
    complete(tasks, progress);
    std::erase_if(tasks, [](const Task& task) { return !task.receipt; });
    if (manifest_.options.simulate) {
      plan_simulations(tasks);
      progress.begin("simulating", "inputs done", tasks.size());
      complete(tasks, progress);
    }

    progress.begin("comparing", "programs done", manifest_.programs.size());
    StudyResults& results = outcome_.results;
    for (const StudyProgram& program : manifest_.programs) {
      std::vector<const Task*> own;
      for (const Task& task : tasks) {
        if (task.program == &program) own.push_back(&task);
      }
      try {
        if (!own.empty()) results.programs.push_back(evaluate(program, own));
      } catch (const Error& error) {
        results.failures.push_back({program.name, "", "compare", error.what()});
      }
      ++progress.done;
    }
  }

 private:
  std::vector<Task> plan_profile_tasks() const {
    DigestCache digests;
    std::vector<Task> tasks;
    for (const StudyProgram& program : manifest_.programs) {
      for (const StudyInput& input : program.inputs) {
        tasks.push_back({&program, &input,
                         folder_ / "runs" / folder_name(program.name) / folder_name(input.name),
                         plan_profiles(manifest_.options, input, digests)});
      }
    }
    return tasks;
  }

  void plan_simulations(std::vector<Task>& tasks) const {
    DigestCache digests;
    for (Task& task : tasks) {
      std::vector<std::string> others;
      for (const Task& other : tasks) {
        if (other.program == task.program && &other != &task) others.push_back(other.input->name);
      }
      task.job = plan_simulation(manifest_.options, task.job, task.folder, others, digests);
    }
  }

  /// Runs the tasks' jobs that are not done. A task whose job fails is left without a receipt.
  void complete(std::vector<Task>& tasks, Progress& progress) {
    DigestCache digests;
    std::vector<Task*> due;
    std::vector<JobFiles> jobs;
    for (Task& task : tasks) {
      const JobFiles files{task.folder / fmt::format("{}.job", name_of(task.job.kind))};
      if (is_done(task.job, files, digests)) {
        task.receipt = find_receipt(task.job, files);
        ++outcome_.jobs_reused;
        ++progress.done;
        continue;
      }
      make_folder(task.folder);
      fs::remove(files.receipt());
      write_job(task.job, files);
      write_file(files.log(), log_heading(task.job.workload));
      due.push_back(&task);
      jobs.push_back(files);
    }
    const std::vector<std::string> endings = run_jobs(jobs, runner_, folder_, progress);
    REFPROF_ASSERT(endings.size() == due.size());
    outcome_.jobs_run += jobs.size();
    for (size_t index = 0; index < due.size(); ++index) {
      Task& task = *due[index];
      task.receipt = find_receipt(task.job, jobs[index]);
      if (task.receipt && task.receipt->error.empty()) continue;
      outcome_.results.failures.push_back(
          {task.program->name, task.input->name, std::string(name_of(task.job.kind)),
           task.receipt ? task.receipt->error : "the job did not finish: " + endings[index],
           jobs[index].log().lexically_relative(folder_)});
      task.receipt.reset();
    }
  }

  ProgramResults evaluate(const StudyProgram& program,
                          const std::vector<const Task*>& tasks) const {
    const StudyOptions& options = manifest_.options;
    ProgramResults results{program.name};
    for (const Engine engine : options.grid.engines) {
      const bool is_first = results.engines.empty();
      EngineFigures figures = compute_figures(options, engine, [&](uint32_t length) {
        std::vector<NamedProfile> profiles;
        for (const Task* task : tasks) {
          Profile profile = read_profile(task->folder / profile_name(engine, length));
          // All profiles of an input describe the same run, so its facts are taken from one.
          if (is_first && length == options.focus_length) {
            results.inputs.push_back(
                {task->input->name, profile.references(), profile.runs.front()});
          }
          profiles.push_back({task->input->name, std::move(profile)});
        }
        return profiles;
      });
      for (const Task* task : tasks) {
        auto& misses = figures.misses.emplace_back();
        if (options.simulate && task->receipt) {
          misses = task->receipt->misses.at(results.engines.size());
        }
      }
      results.engines.push_back(std::move(figures));
    }
    return results;
  }

  const Manifest& manifest_;
  RunnerOptions runner_;
  FinishedStudy& outcome_;
  fs::path folder_ = fs::canonical(outcome_.folder);
};

}  // namespace

FinishedStudy run_study(const StudyRequest& request, Progress& progress) {
  const std::string name =
      request.manifest_path == "-" ? "refprof" : fs::path(request.manifest_path).stem();
  const fs::path folder = request.folder.empty() ? name + ".study" : request.folder;
  const Manifest manifest = read_manifest(request.manifest_path, request.engines);
  if (!request.force) guard_results(folder, manifest, request.manifest_path);
  make_folder(folder);
  make_folder(fs::canonical(folder) / "runs");
  const Descriptor lock = take_lock(fs::canonical(folder) / kStudyLock, false);
  if (!lock) fail("{}: another study is at work in this folder; wait for it", folder.string());

  FinishedStudy outcome{folder, {manifest.options}};
  Study(manifest, request.runner, outcome).run(progress);
  for (const auto& [file, text] : study_as_files(outcome.results, "Profile stability: " + name)) {
    write_file(folder / file, text);
  }
  return outcome;
}

}  // namespace refprof
