// Finds the file that a command would run, and refprof's own helper programs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/process.h"

namespace refprof {

/// A file of refprof's own, in the build folder or where it is installed.
std::filesystem::path find_libexec_file(const std::string& name);

/// The PATH that the command would be given.
std::optional<std::string> path_variable(const Command& command);

/// The file that the command would run. Fails with the cause unless it is executable.
std::filesystem::path find_program(const Command& command);

/// Fails unless the file can be run. `label` is its name in the message.
void require_executable(const std::filesystem::path& file, const std::string& label);

}  // namespace refprof
