// The `dump` command.
#include "features/dump/dump.h"
#include "cli/options.h"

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
    Listing listing(result_.format, output.file());
    const std::vector<std::string> warnings = all_ ? dump_records(*source, options_, listing)
                                                   : dump_references(source, options_, listing);
    listing.finish();
    output.commit();
    warn(warnings);
    return {};
  }

 private:
  SourceOptions source_;
  bool all_ = false;
  ReferenceOptions options_;
  ResultOptions result_;
};

}  // namespace

std::unique_ptr<Subcommand> make_dump(CLI::App& app) { return std::make_unique<Dump>(app); }

}  // namespace refprof
