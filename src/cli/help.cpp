// Builds usage lines and the headings of options from what the parser knows.
#include "cli/help.h"

namespace refprof {

namespace {

struct HelpFormatter : CLI::Formatter {
  std::string make_usage(const CLI::App* app, std::string /*name*/) const override {
    return "Usage: " + usage_of(*app) + "\n";
  }
  std::string make_option_name(const CLI::Option* option, bool /*positional*/) const override {
    return heading_of(*option);
  }
  std::string make_option_opts(const CLI::Option* /*option*/) const override { return ""; }
  std::string make_option_desc(const CLI::Option* option) const override {
    return meaning_of(*option);
  }
};

/// Marks a command that takes a program, for which CLI11 has no setting.
struct ProgramHelpFormatter final : HelpFormatter {};

}  // namespace

void use_help_wording(CLI::App& program) { program.formatter(std::make_shared<HelpFormatter>()); }

void accept_program(CLI::App& command) {
  command.formatter(std::make_shared<ProgramHelpFormatter>());
}

bool takes_program(const CLI::App& command) {
  return dynamic_cast<const ProgramHelpFormatter*>(command.get_formatter().get()) != nullptr;
}

std::vector<const CLI::App*> listed_commands(const CLI::App& program) {
  return program.get_subcommands([](const CLI::App* it) { return !it->get_group().empty(); });
}

std::string usage_of(const CLI::App& command) {
  if (command.get_parent() == nullptr) return "refprof COMMAND [OPTIONS] ...";
  std::string usage = "refprof " + command.get_name() + " [OPTIONS]";
  const auto arguments =
      command.get_options([](const CLI::Option* it) { return it->get_positional(); });
  for (const CLI::Option* argument : arguments) usage += " " + heading_of(*argument);
  if (!takes_program(command)) return usage;
  return usage + (arguments.empty() ? "" : " |") + " -- PROGRAM ARGS...";
}

std::string heading_of(const CLI::Option& option) {
  if (option.get_positional()) {
    return option.get_name() + (option.get_items_expected_max() > 1 ? "..." : "");
  }
  std::string heading = option.get_name();
  if (!option.get_snames().empty()) heading = "-" + option.get_snames().front() + ", " + heading;
  if (option.get_items_expected_max() == 0) return heading;
  const std::string type = option.get_type_name();
  // After a colon, the parser appends what its checks accept.
  return heading + " " + type.substr(0, type.find(':'));
}

std::string meaning_of(const CLI::Option& option) {
  std::string meaning = option.get_description();
  if (!option.get_default_str().empty()) meaning += " [" + option.get_default_str() + "]";
  for (const CLI::Option* other : option.get_needs())
    meaning += " (with " + other->get_name() + ")";
  return option.get_required() && !option.get_positional() ? meaning + " (required)" : meaning;
}

}  // namespace refprof
