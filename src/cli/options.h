// Options that several commands share, so that they read the same in each.
#pragma once

#include "analysis/machine/shapes.h"
#include "analysis/profile/profile.h"
#include "base/error.h"
#include "cli/command.h"
#include "features/output/output.h"
#include "features/output/terminal.h"
#include "input/foreign/any_trace.h"
#include "input/record/record.h"
#include "program/objects/recording.h"

namespace refprof {

/// A number without a unit is of seconds.
std::chrono::milliseconds parse_duration(const std::string& text);

/// Accepts only these names, in any case, and lists them in the help.
CLI::Option* restrict_to(CLI::Option* option, const std::vector<std::string>& names);

/// An option whose values are the names of `choices`.
template <typename Enum>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, Enum& value,
                        std::vector<Enum> choices, const std::string& help) {
  const auto names = mapped(choices, [](Enum choice) { return std::string(name_of(choice)); });
  const auto choose = [&value, choices, names](const std::string& name) {
    value = choices[std::ranges::find(names, name) - names.begin()];
  };
  return restrict_to(app.add_option_function<std::string>(flag, choose, help), names)
      ->default_str(std::string(name_of(value)));
}

/// Returns `parse(text)`, and names the flag if that fails.
template <typename Parse>
auto parse_flag(const std::string& flag, const std::string& text, Parse parse) {
  return with_place([&] { return flag + " " + text; }, [&] { return parse(text); });
}

/// An option that sets `value` to `parse(text)`.
template <typename Value, typename Parse>
CLI::Option* add_parsed(CLI::App& app, const std::string& flag, Value& value, Parse parse,
                        const std::string& help) {
  const auto read = [&value, flag, parse](const std::string& text) {
    value = parse_flag(flag, text, parse);
  };
  return app.add_option_function<std::string>(flag, read, help);
}

/// An option whose value is an amount such as 20k, in powers of 1000.
CLI::Option* add_count(CLI::App& app, const std::string& flag, uint64_t& value,
                       const std::string& help);

/// An option whose value is such an amount, from 1 to `most`.
CLI::Option* add_number(CLI::App& app, const std::string& flag, uint32_t& value, uint32_t most,
                        const std::string& help);

void add_machine_option(CLI::App& app, std::optional<HierarchyShape>& machine);
CLI::Option* add_granularity_option(CLI::App& app, ReferenceOptions& options);
void add_memory_limit_option(CLI::App& app, AnalysisOptions& options);
void add_window_options(CLI::App& app, ReferenceOptions& options);
/// The regions, the recorder, and the process to attach to.
void add_recording_options(CLI::App& app, RecordOptions& options);
/// Adds the program to the options. Fails unless there is either one or a process.
RecordOptions with_program(RecordOptions options, const std::vector<std::string>& program);
void add_analysis_options(CLI::App& app, AnalysisOptions& options);

struct ResultOptions {
  std::string format;
  std::string path = "-";
  bool force = false;
  std::optional<uint64_t> given_top;
  size_t top_in_text = SIZE_MAX;

  /// How many items to list. Without `--top`, formats for programs have all of them.
  size_t top() const {
    const bool is_brief = format == "text" || format == "dot" || format == "markdown";
    return given_top.value_or(is_brief ? top_in_text : SIZE_MAX);
  }
  /// Opens the output, which must not replace the inputs, the program or its arguments.
  Output open(const std::vector<std::string>& inputs,
              const std::vector<std::string>& program = {}) const {
    return {path, kind_of_format(format), {force, inputs, program}};
  }
};

/// `--format`, whose default is the first of `formats`, `-o` and `--force`.
void add_result_options(CLI::App& app, ResultOptions& options,
                        const std::vector<std::string>& formats);

void add_top_option(CLI::App& app, ResultOptions& options, const char* nouns, size_t in_text,
                    const char* text_format = "text");
void add_output_option(CLI::App& app, std::string& path);
void add_force_option(CLI::App& app, bool& force);

/// The arguments that say where a command's references come from.
class SourceOptions {
 public:
  enum class Kind : uint8_t { trace, trace_or_program, traces_or_program };

  SourceOptions(CLI::App& app, Kind kind);

  /// A source for each trace, or one for the program, whose output then goes to standard error.
  /// Fails if both or neither are given. `input` is the descriptor that the program reads.
  std::vector<std::shared_ptr<Source>> all(const std::vector<std::string>& program,
                                           int input = 0) const;
  std::shared_ptr<Source> one(const std::vector<std::string>& program) const {
    return all(program).front();
  }
  const std::vector<std::string>& traces() const { return traces_; }

 private:
  std::vector<std::string> traces_;
  TraceFormat format_ = TraceFormat::automatic;
  RecordOptions recording_;
};

}  // namespace refprof
