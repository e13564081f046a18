#include "cli/source_options.h"

#include <unistd.h>

namespace refprof {

void add_region_options(CLI::App& app, RegionOptions& regions) {
  CLI::Option* whole =
      app.add_flag("--whole-run", regions.whole_run, "Ignore REFPROF_START and REFPROF_STOP")
          ->group("Regions");
  const auto add = [&](const char* flag, std::string& function, const char* help) {
    app.add_option(flag, function, help)->type_name("FUNCTION")->group("Regions")->excludes(whole);
  };
  add("--start-at", regions.start_at, "Turn recording on at each call of this function");
  add("--stop-at", regions.stop_at, "Turn recording off at each call of this function");
  add("--inside", regions.inside, "Record only this function's calls, with all that they call");
}

SourceOptions::SourceOptions(CLI::App& app, Kind kind) {
  if (kind == Kind::traces_or_program) {
    app.add_option("TRACE", traces_, "Traces of one program")->type_name("");
  } else {
    app.add_option_function<std::string>(
           "TRACE", [this](const std::string& trace) { traces_ = {trace}; },
           "A trace: a file, a folder, or - for standard input")
        ->type_name("")
        ->required(kind == Kind::trace);
  }
  add_choice(app, "--input-format", format_, all_trace_formats(), "The format of the trace");
  if (kind != Kind::trace) add_region_options(app, regions_);
}

std::vector<std::shared_ptr<Source>> SourceOptions::all(
    const std::vector<std::string>& program) const {
  if (traces_.empty() == program.empty()) fail("name either a trace, or a program after --");
  if (traces_.empty()) {
    if (format_ != TraceFormat::automatic) fail("--input-format is for a trace, not for a program");
    return {live_program({.arguments = program, .descriptors = {{STDOUT_FILENO, STDERR_FILENO}}},
                         regions_)};
  }
  if (!regions_.obeys_annotations())
    fail("a region is chosen while recording; in a trace, use --skip and --limit");
  std::vector<std::shared_ptr<Source>> sources;
  sources.reserve(traces_.size());
  for (const std::string& trace : traces_) sources.push_back(stored_trace(trace, format_));
  return sources;
}

}  // namespace refprof
