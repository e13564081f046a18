// The `tune` command.
#include <unistd.h>

#include "cli/options.h"
#include "features/run/first_input.h"
#include "features/run/plan_file.h"
#include "features/tune/measuring.h"
#include "features/tune/tuner.h"
#include "features/tune/tuning_report.h"

namespace refprof {

namespace {

class Tune final : public Subcommand {
 public:
  explicit Tune(CLI::App& app) : source_(app, SourceOptions::Kind::traces_or_program) {
    app.description("Find what makes an unchanged binary faster, and write a plan for `run`");
    app.footer(
        "A program follows `--`. It is recorded once, with its output on standard error, and then "
        "RUNS MANY TIMES to time the candidates. If it must run only once, say because it changes "
        "files, add --no-measure. That gives a cautious plan, marked as unproven, and so does a "
        "trace. Record traces with --registers.\n\n"
        "Examples:\n"
        "  refprof tune -o app.plan -- ./app training-input\n"
        "  refprof tune -o app.plan --budget 5m -- ./app training-input\n"
        "  refprof tune -o app.plan a.trace b.trace");
    app.add_option("-o,--output", output_, "The plan to write")->type_name("PLAN")->required();
    add_force_option(app, force_);
    CLI::Option* budget = add_parsed(app, "--budget", timing_.budget, parse_duration,
                                     "How long to take; the recorded run is never cut short [a "
                                     "minute, or 30 runs if longer]")
                              ->type_name("TIME");
    app.add_flag("--no-measure", runs_once_, "Run the program once, and trust the model")
        ->excludes(budget);
    app.add_flag("--all-loops", options_.takes_all_loops,
                 "Patch every loop that can be, to test that the program tolerates it")
        ->excludes(budget);
    app.add_option("--memory-budget", options_.memory_percent, "How much the peak memory may grow")
        ->type_name("PERCENT")
        ->check(CLI::Range(0.0, 1000.0).description(""))
        ->capture_default_str();
    add_machine_option(app, machine_);
    restrict_to(app.add_option("--format", format_, "The form of the summary"), {"text", "json"})
        ->capture_default_str();
    add_window_options(app, references_);
  }

  ExitStatus run(const std::vector<std::string>& program) override {
    timing_.program = program;
    timing_.start = std::chrono::steady_clock::now();
    std::optional<FirstInput> input;
    if (!why_not_timed(program)) input.emplace();
    auto sources = source_.all(program, input ? input->descriptor() : STDIN_FILENO);
    options_.machine = machine_ ? *machine_ : share_of_host();
    Output output(output_, FileKind::plan, {force_, source_.traces(), program});
    if (input)
      say("the program will run many times, to time each candidate; --no-measure runs it once");
    const Tuning tuning = with_progress([&](Progress& progress) {
      Tuning made = tune_sources(std::exchange(sources, {}), references_, options_, progress);
      made.why_unproven = why_not_timed(program).value_or("");
      if (input && !made.is_refused && !made.is_untouchable)
        measure(made, timing_, input->replayed(), progress);
      return made;
    });
    if (tuning.is_refused) {
      say("error: " + tuning.notes.front() + " No plan was written.");
      warn({tuning.notes.begin() + 1, tuning.notes.end()});
      return {kExitError};
    }
    if (output_ == "-") {
      warn(tuning.notes);
    } else {
      if (format_ == "json") warn(tuning.endings);
      write_file("-", format_ == "json" ? tuning_as_json(tuning) : tuning_as_text(tuning));
    }
    save_plan(tuning, output);
    return {};
  }

 private:
  std::optional<std::string> why_not_timed(const std::vector<std::string>& program) const {
    if (program.empty())
      return source_.traces().empty() ? "a running process cannot be timed"
                                      : "a trace cannot be timed";
    if (options_.takes_all_loops) return "--all-loops is a test of safety, not of speed";
    if (runs_once_) return "--no-measure was given";
    return {};
  }

  void save_plan(const Tuning& tuning, Output& output) const {
    if (!tuning.is_conclusive && tuning.is_empty() && output.has_predecessor()) {
      return say(fmt::format("left {} as it was: this run gave an empty plan, but see its notes",
                             output_));
    }
    output.write(plan_as_text(plan_of(tuning)));
    output.commit(tuning.is_conclusive ? Predecessor::dropped : Predecessor::trusted_more);
    if (output_ == "-") return;
    say(fmt::format("wrote {}; measure it with: {} PROGRAM ARGS...", output_,
                    shell_quote({"refprof", "run", "--verify", "--plan", output_, "--"})));
  }

  SourceOptions source_;
  std::string output_;
  bool force_ = false;
  std::string format_ = "text";
  std::optional<HierarchyShape> machine_;
  ReferenceOptions references_;
  TuneOptions options_;
  TimingOptions timing_;
  bool runs_once_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> make_tune(CLI::App& app) { return std::make_unique<Tune>(app); }

}  // namespace refprof
