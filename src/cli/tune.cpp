// The `tune` command.
#include "cli/options.h"
#include "features/run/plan_file.h"
#include "features/tune/tuner.h"
#include "features/tune/tuning_report.h"

namespace refprof {

namespace {

class Tune final : public Subcommand {
 public:
  explicit Tune(CLI::App& app) : source_(app, SourceOptions::Kind::traces_or_program) {
    app.description("Plan which allocations go to which pools, for `run`");
    app.footer(
        "A program follows `--`; its output goes to standard error. Record traces with "
        "--registers.\n\n"
        "Examples:\n"
        "  refprof tune -o app.plan -- ./app small-input\n"
        "  refprof tune -o app.plan a.trace b.trace");
    app.add_option("-o,--output", output_, "The plan to write")->type_name("PLAN")->required();
    add_force_option(app, force_);
    app.add_option("--memory-budget", options_.memory_percent, "How much the heap's peak may grow")
        ->type_name("PERCENT")
        ->check(CLI::Range(0.0, 1000.0).description(""))
        ->capture_default_str();
    add_machine_option(app, machine_);
    restrict_to(app.add_option("--format", format_, "The form of the summary"), {"text", "json"})
        ->capture_default_str();
    add_window_options(app, references_);
  }

  ExitStatus run(const std::vector<std::string>& program) override {
    const auto sources = source_.all(program);
    options_.machine = machine_ ? *machine_ : share_of_host();
    Output output(output_, FileKind::plan, {force_, source_.traces(), program});
    const Tuning tuning = with_progress(
        [&](Progress& progress) { return tune_sources(sources, references_, options_, progress); });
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
  void save_plan(const Tuning& tuning, Output& output) const {
    if (!tuning.is_conclusive && tuning.pools.empty() && output.has_predecessor()) {
      return say(
          fmt::format("left {} as it was: this run gave no pools, but see its notes", output_));
    }
    output.write(plan_as_text(plan_of(tuning)));
    output.commit(tuning.is_conclusive ? Predecessor::dropped : Predecessor::kept);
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
};

}  // namespace

std::unique_ptr<Subcommand> make_tune(CLI::App& app) { return std::make_unique<Tune>(app); }

}  // namespace refprof
