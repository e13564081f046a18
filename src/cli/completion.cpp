// Writes the completion scripts for bash and zsh from the parser's options.
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "cli/help.h"

namespace refprof {

namespace {

std::vector<const CLI::Option*> named_options(const CLI::App& command) {
  return command.get_options([](const CLI::Option* it) { return it->nonpositional(); });
}

std::vector<std::string> spellings(const CLI::Option& option) {
  std::vector<std::string> names{option.get_name()};
  for (const std::string& letter : option.get_snames()) names.push_back("-" + letter);
  return names;
}

/// The values that an option accepts, with spaces between them. Empty if it accepts any.
std::string choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  if (!type.starts_with('{')) return "";
  return absl::StrReplaceAll(type.substr(1, type.find('}') - 1), {{",", " "}});
}

/// Escapes a description that stands in single quotes.
std::string zsh_text(const std::string& text) {
  return absl::StrReplaceAll(text, {{"'", "'\\''"}, {"[", "\\["}, {"]", "\\]"}, {":", "\\:"}});
}

}  // namespace

std::string bash_completion(const CLI::App& program) {
  std::string commands;
  std::string choices;
  std::string flags;
  for (const CLI::App* command : listed_commands(program)) {
    commands += command->get_name() + " ";
    flags += fmt::format("    {}\\ *) [[ $word != -* ]] || offers='", command->get_name());
    for (const CLI::Option* option : named_options(*command)) {
      flags += option->get_name() + " ";
      if (choices_of(*option).empty()) continue;
      choices += fmt::format("    '{} {}') offers='{}' ;;\n", command->get_name(),
                             option->get_name(), choices_of(*option));
    }
    flags += "' ;;\n";
  }
  return fmt::format(R"sh(# bash completion for refprof. Where it offers nothing, bash offers files.
_refprof() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} offers='' at
  COMPREPLY=()
  for ((at = 2; at < COMP_CWORD; ++at)); do
    [[ ${{COMP_WORDS[at]}} == -- ]] || continue
    if ((at + 1 == COMP_CWORD)) && [[ $word != */* ]]; then
      mapfile -t COMPREPLY < <(compgen -c -- "$word")
    fi
    return
  done
  case "${{COMP_WORDS[1]}} $previous" in
{}{}  esac
  ((COMP_CWORD > 1)) || offers='{}--help --version'
  [[ -z $offers ]] || mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$word")
}}
complete -o default -F _refprof refprof
)sh",
                     choices, flags, commands);
}

std::string zsh_completion(const CLI::App& program) {
  std::string commands;
  std::string cases;
  for (const CLI::App* command : listed_commands(program)) {
    commands +=
        fmt::format("    '{}:{}'\n", command->get_name(), zsh_text(command->get_description()));
    cases += fmt::format("  {}) _arguments '*:file:_files'", command->get_name());
    for (const CLI::Option* option : named_options(*command)) {
      const std::string choices = choices_of(*option);
      const std::string value = option->get_items_expected_max() == 0 ? ""
                                : choices.empty()                     ? ":value:_files"
                                                                      : ":value:(" + choices + ")";
      for (const std::string& name : spellings(*option)) {
        cases += fmt::format(" \\\n    '*{}[{}]{}'", name, zsh_text(meaning_of(*option)), value);
      }
    }
    cases += " ;;\n";
  }
  return fmt::format(R"sh(#compdef refprof
local dashes=${{words[(i)--]}}
if ((dashes < CURRENT)); then
  shift $dashes words
  ((CURRENT -= dashes))
  _normal
  return
fi
if ((CURRENT == 2)); then
  local -a known=(
{}  )
  _describe command known
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)sh",
                     commands, cases);
}

}  // namespace refprof
