// Declares the shared options, with their help texts and checks.
#include "cli/options.h"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>
#include <unistd.h>

#include "base/amount.h"

namespace refprof {

namespace {

uint64_t parse_count(const std::string& text) { return parse_amount(text, 1000); }

std::string refuse_zero(const std::string& amount) {
  return amount.find_first_of("123456789") == std::string::npos ? "give 1 or more" : "";
}

}  // namespace

std::chrono::milliseconds parse_duration(const std::string& text) {
  absl::Duration time;
  const std::string lower = absl::AsciiStrToLower(text);
  if ((!absl::ParseDuration(lower, &time) && !absl::ParseDuration(lower + "s", &time)) ||
      time < absl::Milliseconds(1) || time > absl::Hours(24 * 365)) {
    fail("it is not a time from 1ms to a year, such as 500ms, 10s, 2m or 1h");
  }
  return absl::ToChronoMilliseconds(time);
}

CLI::Option* restrict_to(CLI::Option* option, const std::vector<std::string>& names) {
  return option->transform(CLI::IsMember(names, CLI::ignore_case).description(""))
      ->type_name("{" + CLI::detail::join(names) + "}");
}

CLI::Option* add_count(CLI::App& app, const std::string& flag, uint64_t& value,
                       const std::string& help) {
  return add_parsed(app, flag, value, parse_count, help)->type_name("N");
}

CLI::Option* add_number(CLI::App& app, const std::string& flag, uint32_t& value, uint32_t most,
                        const std::string& help) {
  const auto read = [&value, flag, most](const std::string& text) {
    const uint64_t number = parse_flag(flag, text, parse_count);
    if (number < 1 || number > most) fail("{} is {}, and must be from 1 to {}", flag, number, most);
    value = static_cast<uint32_t>(number);
  };
  return app.add_option_function<std::string>(flag, read, fmt::format("{} [{}]", help, value))
      ->type_name("N");
}

void add_top_option(CLI::App& app, ResultOptions& options, const char* nouns, size_t in_text,
                    const char* text_format) {
  options.top_in_text = in_text;
  add_parsed(
      app, "--top", options.given_top, parse_count,
      fmt::format("List only the first N {} [{} in {}, else all]", nouns, in_text, text_format))
      ->type_name("N");
}

void add_machine_option(CLI::App& app, std::optional<HierarchyShape>& machine) {
  add_parsed(app, "--cache", machine, parse_hierarchy,
             "The caches to predict for, as in `simulate` [this machine's, or a share of them]")
      ->type_name("SHAPE");
}

void add_window_options(CLI::App& app, ReferenceOptions& options) {
  const std::string group = "References";
  add_count(app, "--skip", options.skip, "Leave out the first N references (20M, 1.5G)")
      ->group(group);
  add_count(app, "--limit", options.limit, "Stop after N references; a program runs on to its end")
      ->check(refuse_zero)
      ->group(group);
  add_count(app, "--thread", options.thread, "Keep only this thread's references; the first is 0")
      ->group(group);
  app.add_flag("--keep-stack", options.keep_stack, "Keep stack and allocator references too")
      ->group(group);
}

CLI::Option* add_granularity_option(CLI::App& app, ReferenceOptions& options) {
  return add_choice(app, "--granularity", options.granularity,
                    {Granularity::object, Granularity::line},
                    "Name data by heap object, or by 64-byte cache line");
}

void add_memory_limit_option(CLI::App& app, AnalysisOptions& options) {
  add_parsed(app, "--memory-limit", options.memory_limit, parse_memory_limit_bytes,
             "Shed the coldest sequences at this size [half the memory allowed, up to 4G]")
      ->type_name("SIZE")
      ->group("Analysis");
}

void add_analysis_options(CLI::App& app, AnalysisOptions& options) {
  const std::string group = "Analysis";
  StreamOptions& streams = options.streams;
  add_choice(app, "--engine", streams.engine, {Engine::anchored, Engine::sequitur},
             "How to find streams: the fast way, or the paper's")
      ->group(group);
  add_number(app, "--min-length", streams.min_length, kMaxStreamLength, "The shortest stream")
      ->group(group);
  add_number(app, "--max-length", streams.max_length, kMaxStreamLength, "The longest stream")
      ->group(group);
  CLI::Option* coverage =
      app.add_option("--coverage", streams.coverage, "The share of references to find streams for")
          ->type_name("PERCENT")
          ->capture_default_str()
          ->group(group);
  add_count(app, "--threshold", streams.threshold, "The least heat (length x count) of a stream")
      ->check(refuse_zero)
      ->excludes(coverage)
      ->group(group);
  add_granularity_option(app, options.references)->group(group);
  add_memory_limit_option(app, options);
  add_window_options(app, options.references);
  CLI::Option* sample =
      add_parsed(app, "--sample", options.references.sample_percent, parse_sample_percent,
                 "Analyse only this share of the references, in bursts")
          ->type_name("PERCENT")
          ->group("References");
  add_count(app, "--burst", options.references.burst, "The accesses in a burst of --sample [1M]")
      ->check(refuse_zero)
      ->needs(sample)
      ->group("References");
}

void add_result_options(CLI::App& app, ResultOptions& options,
                        const std::vector<std::string>& formats) {
  options.format = formats.front();
  restrict_to(app.add_option("--format", options.format, "The form of the result"), formats)
      ->capture_default_str();
  add_output_option(app, options.path);
  add_force_option(app, options.force);
}

void add_output_option(CLI::App& app, std::string& path) {
  app.add_option("-o,--output", path, "Write the result here, not to standard output")
      ->type_name("FILE");
}

void add_force_option(CLI::App& app, bool& force) {
  app.add_flag("--force", force, "Let the output replace an input, or a file of another kind");
}

void add_recording_options(CLI::App& app, RecordOptions& options) {
  const std::string group = "Recording";
  add_choice(app, "--recorder", options.recorder, kRecorders,
             "auto is the native one, if it can take the program")
      ->group(group);
  const auto attachment = [&options]() -> Attachment& {
    return options.attachment ? *options.attachment : options.attachment.emplace();
  };
  CLI::Option* process = app.add_option_function<pid_t>(
                                "--pid", [attachment](pid_t id) { attachment().process = id; },
                                "Attach to this running process, and leave it running")
                             ->check(CLI::PositiveNumber.description(""))
                             ->type_name("PID")
                             ->group(group);
  app.add_option_function<std::string>(
         "--duration",
         [attachment](const std::string& text) {
           attachment().duration = parse_flag("--duration", text, parse_duration);
         },
         "Detach after this time, such as 10s or 2m [at Ctrl-C]")
      ->type_name("TIME")
      ->needs(process)
      ->group(group);

  RegionOptions& regions = options.regions;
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

RecordOptions with_program(RecordOptions options, const std::vector<std::string>& program) {
  if (options.attachment && !program.empty()) fail("name either a program after --, or --pid");
  if (!options.attachment && program.empty())
    fail("name the program after --, as in: refprof record -- ./app input");
  options.command.arguments = program;
  return options;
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
  if (kind == Kind::trace) return;
  accept_program(app);
  add_recording_options(app, recording_);
}

std::vector<std::shared_ptr<Source>> SourceOptions::all(const std::vector<std::string>& program,
                                                        int input) const {
  if (traces_.empty() == (program.empty() && !recording_.attachment))
    fail("name either a trace, or a program after -- or by --pid");
  if (traces_.empty()) {
    if (format_ != TraceFormat::automatic) fail("--input-format is for a trace, not for a program");
    RecordOptions options = with_program(recording_, program);
    options.command.descriptors = {{STDOUT_FILENO, STDERR_FILENO}};
    if (input != STDIN_FILENO) options.command.descriptors[STDIN_FILENO] = input;
    return {live_program(std::move(options))};
  }
  if (recording_.recorder != Recorder::automatic)
    fail("--recorder is for a program, not for a trace");
  if (!recording_.regions.obeys_annotations())
    fail("a region is chosen while recording; in a trace, use --skip and --limit");
  return mapped(traces_, [&](const std::string& trace) { return stored_trace(trace, format_); });
}

}  // namespace refprof
