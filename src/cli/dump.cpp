#include "cli/source_options.h"
#include "cli/terminal.h"
#include "features/dump/event_printer.h"
#include "features/dump/trace_printer.h"
#include "program/objects/recording.h"

namespace refprof {

namespace {

class Dump final : public Subcommand {
 public:
  explicit Dump(CLI::App& app) : source_(app, SourceOptions::Kind::trace) {
    app.description("Print a trace's references, allocations and frees, or all that it holds");
    app.footer(
        "Examples:\n"
        "  refprof dump app.trace --skip 1M --limit 100\n"
        "  refprof dump --all app.trace");
    CLI::Option* all = app.add_flag(
        "--all", all_, "Print every record as it is stored, with loaded pointers and registers");
    add_result_options(app, result_, {"text", "csv", "json"});
    add_window_options(app, options_);
    all->excludes("--thread");
  }

  ExitStatus run(const std::vector<std::string>& /*program*/) override {
    if (all_ && result_.format == "csv") fail("--all is for text and JSON, as its records differ");
    const auto source = source_.one({});
    Output output(result_.path,
                  result_.format == "csv" ? FileKind::csv_trace : kind_of_format(result_.format),
                  {result_.force, source_.traces()});
    const std::vector<std::string> warnings =
        all_ ? print_records(*source, output.file()) : print_references(source, output.file());
    output.commit();
    warn(warnings);
    return {};
  }

 private:
  /// This and the next return the trace's warnings.
  std::vector<std::string> print_records(Source& source, File& out) const {
    EventPrinter printer(result_.format == "json", options_.skip, options_.limit, out);
    const TraceEnd end = source.play({}, printer);
    printer.finish(end);
    return end.warnings;
  }

  std::vector<std::string> print_references(std::shared_ptr<Source> source, File& out) const {
    // The lines themselves show the progress.
    Progress unseen;
    Recording recording(std::move(source), {options_}, unseen);
    RunFacts& facts = recording.facts();
    TracePrinter printer(result_.format == "csv"    ? TraceStyle::csv
                         : result_.format == "json" ? TraceStyle::json
                                                    : TraceStyle::text,
                         facts, out);
    // CSV is for programs, which need the blocks that the window's references fall in.
    if (options_.skip > 0 && result_.format != "csv") printer.start_at_first_reference();
    recording.read(printer);
    printer.finish();
    const TraceEnd& end = recording.end();
    facts.warnings.insert(facts.warnings.end(), end.warnings.begin(), end.warnings.end());
    return facts.warnings;
  }

  SourceOptions source_;
  bool all_ = false;
  ReferenceOptions options_;
  ResultOptions result_;
};

}  // namespace

std::unique_ptr<Subcommand> make_dump(CLI::App& app) { return std::make_unique<Dump>(app); }

}  // namespace refprof
