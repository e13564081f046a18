#pragma once

// Options that several commands share, so that they read the same in each.

#include <initializer_list>
#include <string>
#include <vector>

#include "analysis/machine/shapes.h"
#include "analysis/profile/compatibility.h"
#include "base/error.h"
#include "cli/command.h"
#include "cli/output.h"
#include "program/objects/recording.h"

namespace refprof {

/// Accepts only these names, in any case, and lists them in the help.
CLI::Option* restrict_to(CLI::Option* option, const std::vector<std::string>& names);

/// An option whose values are the names of `choices`.
template <typename Enum>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, Enum& value,
                        std::vector<Enum> choices, const std::string& help) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const Enum choice : choices) names.emplace_back(name_of(choice));
  const auto choose = [&value, choices, names](const std::string& name) {
    value = choices[std::ranges::find(names, name) - names.begin()];
  };
  return restrict_to(app.add_option_function<std::string>(flag, choose, help), names)
      ->default_str(std::string(name_of(value)));
}

/// Returns `parse(text)`, and names the flag if that fails.
template <typename Parse>
auto parse_flag(const std::string& flag, const std::string& text, Parse parse) {
  try {
    return parse(text);
  } catch (const Error& error) {
    fail("{} {}: {}", flag, text, error.what());
  }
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

/// The same, from 1 to `most`.
CLI::Option* add_number(CLI::App& app, const std::string& flag, uint32_t& value, uint32_t most,
                        const std::string& help);
void add_top_option(CLI::App& app, std::optional<uint64_t>& top, const char* nouns, size_t in_text,
                    const char* text_format = "text");

void add_machine_option(CLI::App& app, std::optional<HierarchyShape>& machine);

void warn_of_gaps(const NamedProfile& input);

CLI::Option* add_granularity_option(CLI::App& app, ReferenceOptions& options);
void add_memory_limit_option(CLI::App& app, AnalysisOptions& options);
void add_window_options(CLI::App& app, ReferenceOptions& options);
void add_analysis_options(CLI::App& app, AnalysisOptions& options);

struct ResultOptions {
  std::string format;
  std::string path = "-";
  bool force = false;

  /// For a command that reads the inputs, or runs the program.
  Output open(const std::vector<std::string>& inputs,
              const std::vector<std::string>& program = {}) const {
    return {path, kind_of_format(format), {force, inputs, program}};
  }
};

/// `--format`, whose default is the first of `formats`, `-o` and `--force`.
void add_result_options(CLI::App& app, ResultOptions& options,
                        const std::vector<std::string>& formats);

void add_output_option(CLI::App& app, std::string& path);
void add_force_option(CLI::App& app, bool& force);

}  // namespace refprof
