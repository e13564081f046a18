// `refprof describe`: the man page and the command reference, made from the parser's options.
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "cli/help.h"
#include "cli/options.h"

namespace refprof {

namespace {

constexpr const char* kConventions =
    "Results go to standard output, and warnings and progress to standard error. An output file "
    "appears whole or not at all, and without --force it replaces no input and no file of another "
    "kind. Amounts may have a suffix, as in 20k or 1.5M. The exit status is 0, 1 for a failed "
    "gate, or 2 for an error or a crashed program; record and run end as the program did. "
    "Temporary files go to $TMPDIR.";

/// The groups of options that several commands have, and that the manual describes once.
constexpr std::array<std::string_view, 3> kSharedGroups{"Analysis", "References", "Regions"};

/// `record` has all the shared options.
std::vector<const CLI::Option*> shared_options(const CLI::App& program, std::string_view group) {
  const CLI::App& record = *program.get_subcommand("record");
  return record.get_options([&](const CLI::Option* it) { return it->get_group() == group; });
}

struct CommandOptions {
  std::vector<const CLI::Option*> own;
  /// The names of the command's shared options, with commas between them.
  std::string shared;
};

CommandOptions options_of(const CLI::App& command) {
  CommandOptions options;
  for (const CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr()) continue;
    if (std::ranges::count(kSharedGroups, option->get_group()) == 0) {
      options.own.push_back(option);
    } else {
      options.shared += (options.shared.empty() ? "" : ", ") + option->get_name();
    }
  }
  return options;
}

std::string roff(const std::string& text) {
  return "\\&" + absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"`", ""}});
}

std::string roff_options(const std::vector<const CLI::Option*>& options) {
  std::string text;
  for (const CLI::Option* option : options) {
    text += fmt::format(".TP\n.B {}\n{}\n",
                        absl::StrReplaceAll(roff(heading_of(*option)), {{",", ",\\:"}}),
                        roff(meaning_of(*option)));
  }
  return text;
}

/// Indented lines are kept as they are, and the others are filled.
std::string roff_footer(const std::string& footer) {
  std::string text = ".PP\n";
  for (const std::string& line : std::vector<std::string>(absl::StrSplit(footer, '\n'))) {
    text += line.empty()            ? ".PP\n"
            : line.starts_with(' ') ? ".nf\n" + roff(line) + "\n.fi\n"
                                    : roff(line) + "\n";
  }
  return text;
}

std::string markdown_options(const std::vector<const CLI::Option*>& options) {
  std::string text = "| Argument | Meaning |\n|---|---|\n";
  for (const CLI::Option* option : options) {
    text += fmt::format("| `{}` | {} |\n", heading_of(*option),
                        absl::StrReplaceAll(meaning_of(*option), {{"|", "\\|"}}));
  }
  return text;
}

std::string man_page(const CLI::App& program) {
  std::string text = fmt::format(
      ".TH REFPROF 1 \"\" \"refprof {}\" \"User Commands\"\n.nh\n.ad l\n"
      ".SH NAME\nrefprof \\- profile the order in which a program touches memory\n.SH SYNOPSIS\n",
      REFPROF_VERSION);
  for (const CLI::App* command : listed_commands(program))
    text += roff(usage_of(*command)) + "\n.br\n";
  text += fmt::format(
      ".SH DESCRIPTION\nrefprof records an unmodified program and finds its hot data streams: the "
      "sequences of memory references that keep repeating.\n.PP\n{}\n.SH COMMANDS\n",
      roff(kConventions));
  for (const CLI::App* command : listed_commands(program)) {
    const CommandOptions options = options_of(*command);
    text += fmt::format(".SS {}\n{}.\n{}", command->get_name(), roff(command->get_description()),
                        roff_options(options.own));
    if (!options.shared.empty()) text += ".PP\n" + roff("Also " + options.shared) + ".\n";
    text += roff_footer(command->get_footer());
  }
  text += ".SH SHARED OPTIONS\n";
  for (const std::string_view group : kSharedGroups) {
    text += fmt::format(".SS {}\n{}", group, roff_options(shared_options(program, group)));
  }
  return text + ".SH SEE ALSO\n.BR valgrind (1),\nand the manual in\n.IR share/doc/refprof .\n";
}

/// The text of docs/commands.md.
std::string command_reference(const CLI::App& program) {
  std::string text = fmt::format(
      "<!-- Written by: refprof describe markdown -o docs/commands.md -->\n# Commands\n\n{}\n",
      kConventions);
  for (const CLI::App* command : listed_commands(program)) {
    const CommandOptions options = options_of(*command);
    text += fmt::format("\n## {}\n\n`{}`\n\n{}.\n\n{}", command->get_name(), usage_of(*command),
                        command->get_description(), markdown_options(options.own));
    if (!options.shared.empty()) {
      text += fmt::format("\n[Shared options](#shared-options): {}.\n", options.shared);
    }
    const std::string& footer = command->get_footer();
    text += '\n' + absl::StrReplaceAll(footer, {{":\n  ", ":\n\n    "}, {"\n  ", "\n    "}}) + '\n';
  }
  text += "\n## Shared options\n";
  for (const std::string_view group : kSharedGroups) {
    text += fmt::format("\n### {}\n\n{}", group, markdown_options(shared_options(program, group)));
  }
  return text;
}

/// A hidden command for the build, which installs what it writes.
class Describe final : public Subcommand {
 public:
  explicit Describe(CLI::App& app) : program_(*app.get_parent()) {
    app.group("")->description("Write the man page, the command reference or a completion script");
    restrict_to(app.add_option("FORM", form_, "man, markdown, bash or zsh")->required(),
                {"man", "markdown", "bash", "zsh"});
    add_output_option(app, path_);
  }

  ExitStatus run(const std::vector<std::string>& /*program*/) override {
    const auto describe = form_ == "man"        ? man_page
                          : form_ == "markdown" ? command_reference
                          : form_ == "bash"     ? bash_completion
                                                : zsh_completion;
    write_file(path_, describe(program_));
    return {};
  }

 private:
  const CLI::App& program_;
  std::string form_;
  std::string path_ = "-";
};

}  // namespace

std::unique_ptr<Subcommand> make_describe(CLI::App& app) { return std::make_unique<Describe>(app); }

}  // namespace refprof
