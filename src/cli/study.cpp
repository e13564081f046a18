// The `study` command, and the hidden `study-job` that it starts for each job.
#include "features/study/study.h"

#include "cli/options.h"
#include "features/show/text.h"
#include "features/study/study_report.h"

namespace refprof {

namespace {

class StudyCommand final : public Subcommand {
 public:
  explicit StudyCommand(CLI::App& app) {
    app.description(
        "Profile several inputs of programs, and measure how well they predict each other");
    app.footer(
        "Writes CSV, JSON and an HTML page, and prints a summary. Running it again does only what\n"
        "is missing or changed. docs/study.md has all keys of a manifest; the least is:\n\n"
        "  [[program]]\n"
        "  name = \"app\"\n"
        "  command = [\"./app\", \"data/{input}.txt\"]\n"
        "  inputs = [\"small\", \"mixed\", \"large\"]\n\n"
        "Examples:\n"
        "  refprof study app.toml --jobs 4\n"
        "  refprof study app.toml --engine anchored,sequitur --slurm --sbatch=--mem=8G");
    app.add_option("MANIFEST", request_.manifest_path, "A TOML file of programs and their inputs")
        ->required()
        ->type_name("");
    app.add_option("-o,--output", request_.folder,
                   "Where to work and write [NAME.study for NAME.toml]")
        ->type_name("FOLDER");
    add_force_option(app, request_.force);
    restrict_to(app.add_option("--format", format_, "The form of the summary"), {"text", "json"})
        ->capture_default_str();
    restrict_to(app.add_option("--engine", engines_, "One or both, in place of the manifest's"),
                {"anchored", "sequitur"})
        ->delimiter(',')
        ->allow_extra_args(false);
    add_number(app, "-j,--jobs", request_.runner.at_once, 100'000, "")
        ->description("Jobs at once [by the cores and the memory; with Slurm, no limit]");
    CLI::Option* slurm =
        app.add_flag("--slurm", request_.runner.slurm, "Run the jobs as Slurm job arrays");
    app.add_option("--sbatch", request_.runner.sbatch_options,
                   "Give this to sbatch; may be repeated")
        ->type_name("OPTION")
        ->allow_extra_args(false)
        ->needs(slurm);
  }

  ExitStatus run(const std::vector<std::string>& /*program*/) override {
    for (const Engine engine : {Engine::anchored, Engine::sequitur}) {
      if (std::ranges::count(engines_, name_of(engine)) > 0) request_.engines.push_back(engine);
    }
    const auto [folder, results, jobs_run, jobs_reused] =
        with_progress([&](Progress& progress) { return run_study(request_, progress); });
    write_file("-", format_ == "json" ? study_as_json(results) : study_as_text(results));

    warn(study_notes(results));
    say(fmt::format("ran {} and reused {}; the results are in {}", counted(jobs_run, "job"),
                    jobs_reused, (folder / "study.html").string()));
    for (const StudyFailure& failure : results.failures) {
      say(failure.log.empty()
              ? fmt::format("error: {} {}: {}", failure.step, failure.program, failure.cause)
              : fmt::format("error: {} {}/{}: {} (log: {})", failure.step, failure.program,
                            failure.input, failure.cause, (folder / failure.log).string()));
    }
    return {results.failures.empty() ? 0 : kExitError};
  }

 private:
  StudyRequest request_;
  std::string format_ = "text";
  std::vector<std::string> engines_;
};

class StudyJobCommand final : public Subcommand {
 public:
  explicit StudyJobCommand(CLI::App& app) {
    // A command without a group is left out of the help.
    app.group("")->description("Do one job of a study; `refprof study` starts this");
    app.add_option("JOB", path_, "A job's file in the study's folder")->required()->type_name("");
  }

  ExitStatus run(const std::vector<std::string>& /*program*/) override {
    do_job({std::filesystem::absolute(path_)});
    return {};
  }

 private:
  std::string path_;
};

}  // namespace

std::unique_ptr<Subcommand> make_study(CLI::App& app) {
  return std::make_unique<StudyCommand>(app);
}

std::unique_ptr<Subcommand> make_study_job(CLI::App& app) {
  return std::make_unique<StudyJobCommand>(app);
}

}  // namespace refprof
