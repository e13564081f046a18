#include "features/study/study.h"

#include "analysis/profile/profile_file.h"
#include "base/cgroup.h"
#include "base/error.h"
#include "features/study/figures.h"
#include "features/study/job_planning.h"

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

}  // namespace

Study::Study(Manifest manifest, const fs::path& folder, LaunchOptions launch)
    : manifest_(std::move(manifest)), launch_(std::move(launch)) {
  if (!launch_.slurm && launch_.at_once == 0) {
    launch_.at_once = default_jobs_at_once(manifest_, cgroup_memory_limit());
  }
  make_folder(folder);
  folder_ = fs::canonical(folder);
  make_folder(folder_ / "runs");
  lock_ = take_lock(folder_ / kStudyLock, false);
  if (!lock_) fail("{}: another study is at work in this folder; wait for it", folder.string());
}

bool Study::has_worked_in(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / kStudyLock, ignored);
}

StudyResults Study::run(Progress& progress) {
  progress.begin("looking for changes");
  std::vector<Task> tasks = plan_profile_tasks();
  progress.begin("profiling", "inputs done");
  complete(tasks, progress);
  std::erase_if(tasks, [](const Task& task) { return !task.receipt; });
  if (manifest_.options.simulate) {
    plan_simulations(tasks);
    progress.begin("simulating", "inputs done");
    complete(tasks, progress);
  }

  progress.begin("comparing", "programs done");
  StudyResults results{manifest_.options, {}, std::move(failures_)};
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
  return results;
}

std::vector<Study::Task> Study::plan_profile_tasks() const {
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

void Study::plan_simulations(std::vector<Task>& tasks) const {
  DigestCache digests;
  for (Task& task : tasks) {
    std::vector<std::string> others;
    for (const Task& other : tasks) {
      if (other.program == task.program && &other != &task) others.push_back(other.input->name);
    }
    task.job = plan_simulation(manifest_.options, task.job, task.folder, others, digests);
  }
}

void Study::complete(std::vector<Task>& tasks, Progress& progress) {
  DigestCache digests;
  std::vector<Task*> due;
  std::vector<JobFiles> jobs;
  for (Task& task : tasks) {
    const JobFiles files = task.files();
    if (is_done(task.job, files, digests)) {
      task.receipt = find_receipt(task.job, files);
      ++tally_.reused;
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
  const std::vector<std::string> endings = launch_jobs(jobs, launch_, folder_, progress);
  tally_.ran += jobs.size();
  for (size_t index = 0; index < due.size(); ++index) {
    Task& task = *due[index];
    task.receipt = find_receipt(task.job, jobs[index]);
    if (task.receipt && task.receipt->error.empty()) continue;
    failures_.push_back(
        {task.program->name, task.input->name, std::string(name_of(task.job.kind)),
         task.receipt ? task.receipt->error : "the job did not finish: " + endings[index],
         jobs[index].log().lexically_relative(folder_)});
    task.receipt.reset();
  }
}

ProgramResults Study::evaluate(const StudyProgram& program,
                               const std::vector<const Task*>& tasks) const {
  const StudyOptions& options = manifest_.options;
  ProgramResults results{program.name};
  for (const Engine engine : options.grid.engines) {
    const bool is_first = results.engines.empty();
    EngineFigures figures = compute_figures(options, engine, [&](uint32_t length) {
      std::vector<NamedProfile> profiles;
      for (const Task* task : tasks) {
        Profile profile = read_profile(task->folder / profile_name(engine, length));
        // All profiles of an input describe the same run, so one of them speaks for it.
        if (is_first && length == options.focus_length) {
          results.inputs.push_back({task->input->name, profile.references(), profile.runs.front()});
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

}  // namespace refprof
