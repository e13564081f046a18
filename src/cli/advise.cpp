// The `advise` command.
#include "cli/options.h"
#include "features/advise/advice_report.h"
#include "features/advise/adviser.h"
#include "features/advise/measured_host.h"
#include "features/show/run_notes.h"

namespace refprof {

namespace {

TypeOverride parse_type_override(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == text.size()) {
    fail("it is not of the form SITE=TYPE, such as book.cpp:54=Order");
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

class Advise final : public Subcommand {
 public:
  explicit Advise(CLI::App& app) : source_(app, SourceOptions::Kind::traces_or_program) {
    app.description("Say what to change in the source, and how much it would gain");
    app.footer(
        "A program follows `--`; its output goes to standard error. Build it with -g.\n\n"
        "Examples:\n"
        "  refprof advise -- ./app input\n"
        "  refprof advise small.trace large.trace\n"
        "  refprof advise --format html -o advice.html app.trace");
    app.add_option("--type", types_, "The type of a site's objects; SITE is FILE:LINE or a name")
        ->type_name("SITE=TYPE")
        ->allow_extra_args(false);
    add_machine_option(app, machine_);
    add_top_option(app, result_, "findings", 5);
    add_result_options(app, result_, {"text", "json", "html", "csv", "pprof", "callgrind"});
    add_memory_limit_option(app, analysis_);
    add_window_options(app, analysis_.references);
  }

  ExitStatus run(const std::vector<std::string>& program) override {
    const auto sources = source_.all(program);
    AdviceOptions options;
    for (const std::string& text : types_) {
      options.types.push_back(parse_flag("--type", text, parse_type_override));
    }
    Output output = result_.open(source_.traces(), program);
    const std::optional<HierarchyShape> machine = machine_ ? machine_ : measured_host();
    options.is_machine_measured = machine && !machine_;
    options.machine = machine ? *machine : share_of_host();
    const Advice advice = with_progress(
        [&](Progress& progress) { return advise(sources, analysis_, options, progress); });
    const bool crashed = std::ranges::any_of(advice.inputs, &InputRun::crashed);
    // Text on standard output begins with these.
    if (result_.format != "text" || result_.path != "-") {
      for (const std::string& ending : ending_sentences(advice.inputs)) say(ending);
    }
    output.write(formatted(advice));
    output.commit(crashed ? Predecessor::rescued : Predecessor::dropped);
    return {crashed ? kExitError : 0};
  }

 private:
  std::string formatted(const Advice& advice) const {
    const std::string& format = result_.format;
    if (format == "json") return advice_as_json(advice, result_.top());
    if (format == "html") return advice_as_html(advice, result_.top());
    if (format == "csv") return advice_as_csv(advice, result_.top());
    if (format == "pprof") return advice_as_pprof(advice);
    if (format == "callgrind") return advice_as_callgrind(advice);
    return advice_as_text(advice, result_.top());
  }

  SourceOptions source_;
  std::vector<std::string> types_;
  std::optional<HierarchyShape> machine_;
  AnalysisOptions analysis_;
  ResultOptions result_;
};

}  // namespace

std::unique_ptr<Subcommand> make_advise(CLI::App& app) { return std::make_unique<Advise>(app); }

}  // namespace refprof
