#include "features/study/study.h"

#include "cli/options.h"
#include "cli/terminal.h"
#include "features/show/words.h"
#include "features/study/study_report.h"
#include "features/study/worker.h"

namespace refprof {

namespace {

/// The traces, the standard inputs, and every argument taken as a path.
std::vector<std::string> files_named_in(const Manifest& manifest) {
  std::vector<std::string> paths;
  for (const StudyProgram& program : manifest.programs) {
    for (const StudyInput& input : program.inputs) {
      const Workload& workload = input.workload;
      paths.insert(paths.end(), {workload.trace, workload.stdin_path});
      paths.insert(paths.end(), input.depends.begin(), input.depends.end());
      for (const std::string& word : workload.command) {
        paths.push_back(std::filesystem::path(workload.folder) / word);
      }
    }
  }
  return paths;
}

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
    app.add_option("MANIFEST", manifest_, "A TOML file of programs and their inputs")
        ->required()
        ->type_name("");
    app.add_option("-o,--output", folder_, "Where to work and write [NAME.study for NAME.toml]")
        ->type_name("FOLDER");
    add_force_option(app, force_);
    restrict_to(app.add_option("--format", format_, "The form of the summary"), {"text", "json"})
        ->capture_default_str();
    restrict_to(app.add_option("--engine", engines_, "One or both, in place of the manifest's"),
                {"anchored", "sequitur"})
        ->delimiter(',')
        ->allow_extra_args(false);
    add_number(app, "-j,--jobs", launch_.at_once, 100'000, "")
        ->description("Jobs at once [by the cores and the memory; with Slurm, no limit]");
    CLI::Option* slurm = app.add_flag("--slurm", launch_.slurm, "Run the jobs as Slurm job arrays");
    app.add_option("--sbatch", launch_.sbatch_options, "Give this to sbatch; may be repeated")
        ->type_name("OPTION")
        ->allow_extra_args(false)
        ->needs(slurm);
  }

  ExitStatus run(const std::vector<std::string>& /*program*/) override {
    const std::string name = manifest_ == "-" ? "refprof" : std::filesystem::path(manifest_).stem();
    const std::filesystem::path folder = folder_.empty() ? name + ".study" : folder_;
    Manifest manifest = read_manifest(manifest_, chosen_engines());
    if (!force_) guard_results(folder, manifest);
    Study study(std::move(manifest), folder, launch_);
    const StudyResults results =
        with_progress([&](Progress& progress) { return study.run(progress); });
    for (const auto& [file, text] : study_as_files(results, "Profile stability: " + name)) {
      write_file(folder / file, text);
    }
    write_file("-", format_ == "json" ? study_as_json(results) : study_as_text(results));

    warn(study_notes(results));
    say(fmt::format("ran {} and reused {}; the results are in {}",
                    counted(study.tally().ran, "job"), study.tally().reused,
                    (folder / "study.html").string()));
    for (const StudyFailure& failure : results.failures) {
      say(failure.log.empty()
              ? fmt::format("error: {} {}: {}", failure.step, failure.program, failure.cause)
              : fmt::format("error: {} {}/{}: {} (log: {})", failure.step, failure.program,
                            failure.input, failure.cause, (folder / failure.log).string()));
    }
    return {results.failures.empty() ? 0 : kExitError};
  }

 private:
  void guard_results(const std::filesystem::path& folder, const Manifest& manifest) const {
    OutputGuard guard{.inputs = files_named_in(manifest)};
    guard.inputs.push_back(manifest_);
    const bool is_known = Study::has_worked_in(folder);
    for (const auto& [name, unused] : study_as_files({manifest.options}, "")) {
      const std::filesystem::path path = folder / name;
      const std::optional<FileKind> held = kind_of_file(path);
      if (!held) continue;
      if (!is_known) refuse_output(path, "a result would replace this file, which no study wrote");
      guard.check(path, kind_of_format(path.extension().string().substr(1)));
    }
  }

  std::vector<Engine> chosen_engines() const {
    std::vector<Engine> engines{Engine::anchored, Engine::sequitur};
    std::erase_if(engines,
                  [&](Engine it) { return std::ranges::count(engines_, name_of(it)) == 0; });
    return engines;
  }

  std::string manifest_;
  std::string folder_;
  bool force_ = false;
  std::string format_ = "text";
  std::vector<std::string> engines_;
  LaunchOptions launch_;
};

class StudyJobCommand final : public Subcommand {
 public:
  explicit StudyJobCommand(CLI::App& app) {
    // Without a group it is left out of the help.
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
