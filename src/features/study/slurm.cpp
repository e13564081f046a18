// Runs jobs through sbatch, and finds out by trial how many the site takes at once.
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <random>
#include <thread>

#include "base/error.h"
#include "base/process.h"
#include "features/study/job_runner.h"

namespace refprof {

namespace {

namespace fs = std::filesystem;

/// Slurm's default MaxArraySize allows no more.
constexpr size_t kLargestArray = 1000;
/// While Slurm takes no further job, the pauses between attempts double from one second to this.
constexpr std::chrono::seconds kLongestPause(8);

std::string one_line(const std::string& text) {
  return absl::StrReplaceAll(absl::StripAsciiWhitespace(text), {{"\n", "; "}});
}

/// The script for sbatch. Only quoted paths pass through the shell, as the program's own arguments
/// are in the job's file. The shell stays as the job's parent, so that cancelling ends the job.
std::string batch_script(std::span<const JobFiles> jobs, bool is_array) {
  std::string script =
      fmt::format("#!/bin/sh\ncase {} in\n", is_array ? "$SLURM_ARRAY_TASK_ID" : "0");
  for (size_t task = 0; task < jobs.size(); ++task) {
    script += fmt::format("{}) {} >>{} 2>&1 ;;\n", task, shell_quote(job_command(jobs[task])),
                          shell_quote({jobs[task].log()}));
  }
  return script + "esac\nexit $?\n";
}

/// The last line of sbatch's output that is ID or ID;CLUSTER. A site's wrapper may print more, and
/// with --quiet there is no such line.
std::string job_id_in(const std::string& output) {
  std::string id;
  for (const auto line : absl::StrSplit(output, '\n')) {
    const auto word = absl::StripPrefix(absl::StripAsciiWhitespace(line.substr(0, line.find(';'))),
                                        "Submitted batch job ");
    if (!word.empty() && std::ranges::all_of(word, absl::ascii_isdigit)) id = std::string(word);
  }
  return id;
}

/// One call of sbatch, which returns when the jobs have ended.
class Submission {
 public:
  Submission(std::span<const JobFiles> jobs, bool is_array, const RunnerOptions& options,
             const fs::path& folder)
      : jobs_(jobs), is_array_(is_array), folder_(folder) {
    Command sbatch{.arguments = {"sbatch", "--job-name=refprof-study"}, .folder = folder};
    std::vector<std::string>& words = sbatch.arguments;
    // refprof's options come last, so they override the user's, and any SBATCH_ variable.
    words.insert(words.end(), options.sbatch_options.begin(), options.sbatch_options.end());
    words.insert(words.end(), {"--parsable", "--wait", "--output=" + output_pattern()});
    if (is_array) {
      words.push_back(fmt::format("--array=0-{}{}", jobs.size() - 1,
                                  options.at_once == 0 ? "" : fmt::format("%{}", options.at_once)));
    }
    // If the user had set this, sbatch would make an array of a single job.
    sbatch.environment["SBATCH_ARRAY_INX"] = "";
    run_ = run_and_capture(sbatch, batch_script(jobs, is_array));
    id_ = job_id_in(run_.out);
  }

  /// sbatch also fails when a task does, so it refused the jobs only if none has left a file.
  bool was_refused() const {
    if (run_.status.succeeded()) return false;
    for (size_t task = 0; task < jobs_.size(); ++task) {
      if (fs::exists(output_of(task)) || fs::exists(jobs_[task].receipt())) return false;
    }
    return id_.empty() || absl::StrContains(run_.err, "error");
  }

  std::string refusal() const {
    const std::string said = one_line(run_.err.empty() ? run_.out : run_.err);
    return said.empty() ? "sbatch ended with " + run_.status.describe() : said;
  }

  /// Moves Slurm's messages to the jobs' logs, and adds how each job ended.
  void collect(std::vector<std::string>& endings) const {
    for (size_t task = 0; task < jobs_.size(); ++task) {
      const std::string messages = fs::exists(output_of(task)) ? read_file(output_of(task)) : "";
      open_log(jobs_[task]).write(messages);
      fs::remove(output_of(task));
      const std::string job =
          id_.empty() ? "named refprof-study" : id_ + (is_array_ ? fmt::format("_{}", task) : "");
      endings.push_back(messages.empty() ? "see Slurm's job " + job : one_line(messages));
    }
  }

 private:
  /// Slurm expands `%` in the whole path, and nothing in a path with a backslash.
  std::string output_pattern() const {
    if (absl::StrContains(folder_.native(), "\\")) return "/dev/null";
    return fmt::format("{}/{}{}.out", absl::StrReplaceAll(folder_.native(), {{"%", "%%"}}),
                       output_stem_, is_array_ ? "%a" : "0");
  }
  fs::path output_of(size_t task) const {
    return folder_ / fmt::format("{}{}.out", output_stem_, task);
  }

  std::span<const JobFiles> jobs_;
  bool is_array_;
  fs::path folder_;
  /// Random, because the job's id may stay unknown, and a stopped study's array may still be
  /// running.
  std::string output_stem_ = fmt::format("slurm-{:08x}_", std::random_device()());
  CapturedRun run_;
  std::string id_;
};

/// Runs as many of the first jobs as Slurm takes at once, and returns their number. Sites limit
/// that in many ways and in their own words, so any refusal is answered with half as many jobs.
size_t run_first_jobs(std::span<const JobFiles> jobs, const RunnerOptions& options,
                      const fs::path& folder, std::vector<std::string>& endings) {
  std::string refusal;
  const auto runs = [&](size_t count, bool is_array) {
    const Submission submission(jobs.first(count), is_array, options, folder);
    if (submission.was_refused()) {
      refusal = submission.refusal();
      return false;
    }
    submission.collect(endings);
    return true;
  };
  for (std::chrono::seconds pause(1);; pause *= 2) {
    size_t count = jobs.size();
    for (; count > 1; count = (count + 1) / 2) {
      if (runs(count, true)) return count;
    }
    // A site may have no arrays at all.
    if (runs(1, true) || runs(1, false)) return 1;
    // Jobs that have just ended may still count against a limit such as AssocMaxSubmitJobLimit.
    if (!absl::StrContains(refusal, "SubmitJob") || pause > kLongestPause) {
      fail("Slurm did not take the jobs: {}", refusal);
    }
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace

std::vector<std::string> run_on_slurm(std::span<const JobFiles> jobs, const RunnerOptions& options,
                                      const fs::path& folder) {
  std::vector<std::string> endings;
  for (size_t most = kLargestArray; !jobs.empty();) {
    const size_t count =
        run_first_jobs(jobs.first(std::min(most, jobs.size())), options, folder, endings);
    jobs = jobs.subspan(count);
    // The user's other jobs may have made room meanwhile.
    most = std::min(2 * count, kLargestArray);
  }
  return endings;
}

}  // namespace refprof
