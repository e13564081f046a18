// How commands and options are worded in --help, the manual and the completion scripts.
#pragma once

#include "cli/command.h"

namespace refprof {

/// Such as "refprof simulate [OPTIONS] TRACE | -- PROGRAM ARGS...".
std::string usage_of(const CLI::App& command);
/// Such as "-o, --output FILE", or an argument's name.
std::string heading_of(const CLI::Option& option);
/// The option's description, with its default in brackets.
std::string meaning_of(const CLI::Option& option);

/// Makes --help use the wording above. Call it before adding commands, which inherit it.
void use_help_wording(CLI::App& program);
/// Whether accept_program was called for the command.
bool takes_program(const CLI::App& command);
/// The commands that --help lists.
std::vector<const CLI::App*> listed_commands(const CLI::App& program);

std::string bash_completion(const CLI::App& program);
std::string zsh_completion(const CLI::App& program);

}  // namespace refprof
