// Searches PATH as a shell does, and libexec/refprof near the running executable.
#include "base/programs.h"

#include <absl/strings/str_split.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "base/error.h"

namespace refprof {
namespace {

/// The first executable file of that name, else the first file, so that the error names it.
std::filesystem::path search_folders(const std::string& name, const std::string& folders,
                                     const std::filesystem::path& working_folder) {
  std::filesystem::path first_file;
  for (const std::string& folder : std::vector<std::string>(absl::StrSplit(folders, ':'))) {
    std::filesystem::path candidate = working_folder / folder / name;
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(candidate, ignored)) continue;
    if (access(candidate.c_str(), X_OK) == 0) return candidate;
    if (first_file.empty()) first_file = candidate;
  }
  if (first_file.empty()) fail("{0}: no such program in PATH; give its path, as in ./{0}", name);
  return first_file;
}

}  // namespace

std::filesystem::path find_libexec_file(const std::string& name) {
  const std::filesystem::path folder = own_executable().parent_path();
  const std::filesystem::path built = folder / "libexec/refprof" / name;
  const std::filesystem::path installed = folder.parent_path() / "libexec/refprof" / name;
  for (const std::filesystem::path& path : {built, installed}) {
    if (access(path.c_str(), R_OK) == 0) return path;
  }
  fail("{} is at neither {} nor {}; build or install refprof again", name, built.string(),
       installed.string());
}

std::optional<std::string> path_variable(const Command& command) {
  if (command.environment.contains("PATH")) return command.environment.at("PATH");
  const char* inherited = std::getenv("PATH");
  return inherited != nullptr ? std::optional<std::string>(inherited) : std::nullopt;
}

std::filesystem::path find_program(const Command& command) {
  const std::filesystem::path folder = command.folder.empty() ? "." : command.folder;
  const std::string& name = command.arguments.at(0);
  const bool is_path = name.find('/') != std::string::npos;
  std::filesystem::path file =
      is_path ? folder / name
              : search_folders(name, path_variable(command).value_or("/bin:/usr/bin"), folder);
  require_executable(file, is_path ? name : file.string());
  return file;
}

void require_executable(const std::filesystem::path& file, const std::string& label) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) fail_with_errno("{}: cannot run", label);
  if (!S_ISREG(status.st_mode)) fail("{}: cannot run: it is not a regular file", label);
  if (access(file.c_str(), X_OK) != 0) fail("{}: cannot run: it is not executable", label);
}

}  // namespace refprof
