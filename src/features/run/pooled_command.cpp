// Checks the program and the plan, and sets LD_PRELOAD and the library's variables.
#include "features/run/pooled_command.h"

#include <sys/stat.h>
#include <unistd.h>

#include "abi/obstacles.h"
#include "abi/settings.h"
#include "base/bytes.h"
#include "base/error.h"
#include "base/programs.h"
#include "program/symbols/elf_file.h"

namespace refprof {
namespace {

namespace fs = std::filesystem;

std::string variable_or_empty(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// LD_PRELOAD splits at spaces and colons, expands `$`, and has no quoting.
bool fits_in_preload(const std::string& path) {
  return path.starts_with('/') && path.find_first_of(" :$") == std::string::npos;
}

/// Returns the path if LD_PRELOAD can hold it, else a link in a private folder. The link stays,
/// because the program's children need it after refprof is gone.
std::string name_for_preload(const fs::path& library) {
  std::string target = library;
  if (fits_in_preload(target)) return target;
  for (const std::string& parent :
       {variable_or_empty("XDG_RUNTIME_DIR"), variable_or_empty("TMPDIR"), std::string("/tmp")}) {
    if (!fits_in_preload(parent)) continue;
    const std::string folder = fmt::format("{}/refprof-{}", parent, geteuid());
    mkdir(folder.c_str(), S_IRWXU);
    struct stat status {};
    if (lstat(folder.c_str(), &status) != 0 || status.st_mode % 01000 != S_IRWXU ||
        !S_ISDIR(status.st_mode) || status.st_uid != geteuid()) {
      continue;
    }
    std::string link = fmt::format("{}/pools-{:016x}.so", folder, hash_bytes(target));
    std::error_code ignored;
    fs::create_symlink(library, link, ignored);
    if (fs::read_symlink(link, ignored) == library) return link;
  }
  fail("{}: LD_PRELOAD cannot hold this path; set TMPDIR to a plain, writable folder", target);
}

/// A static program ignores the pools, but may pass them on to one that it starts.
bool is_static_wrapper(const pools::Obstacle& obstacle, const fs::path& file) {
  return obstacle.kind() == pools::Obstacle::Kind::static_link &&
         can_start_programs(obstacle.interpreter() != nullptr ? obstacle.interpreter() : file);
}

bool is_planned(const Plan& plan, const fs::path& file) {
  return !plan.modules.empty() && ElfFile::open_build(file, plan.modules[0].identity);
}

/// Fails unless the plan is fit for the program in `file`.
Plan checked_plan(const fs::path& path, const fs::path& file, const std::string& name) {
  if (std::error_code ignored; path == "-" || fs::is_other(path, ignored)) {
    fail("{}: a plan must be a regular file, as the program reads it again", path.string());
  }
  Plan plan = read_plan(path);
  if (plan.modules.empty() || is_planned(plan, file) || !ElfFile::open(file)) return plan;
  const fs::path planned = fs::path(plan.modules[0].path).filename();
  if (fs::canonical(file).filename() == planned) {
    fail("{} is for another build of {} (run `refprof tune` again)", path.string(), name);
  }
  if (!can_start_programs(file)) {
    fail("{} is for a build of {} that is not {} (run `refprof tune` again)", path.string(),
         planned.string(), name);
  }
  return plan;
}

}  // namespace

PooledLaunch prepare_launch(const std::vector<std::string>& program,
                            const std::optional<fs::path>& plan) {
  Command command{.arguments = program};
  const fs::path file = find_program(command);
  const std::string others = variable_or_empty("LD_PRELOAD");
  std::optional<std::string> warning;
  if (const auto obstacle = pools::Obstacle::find(file.c_str(), others, as_argv(program).data())) {
    warning = obstacle->describe(program[0].c_str()).data();
    if (!is_static_wrapper(*obstacle, file)) return {command, warning};
  }
  Plan content;
  try {
    if (plan) content = checked_plan(*plan, file, program[0]);
  } catch (const Error& error) {
    return {command, error.what()};
  }
  if (plan && content.is_empty()) return {command, {}, memory_percent_of(content)};
  // A wrapper needs no pools itself, unless every site is to have one or the plan is its own.
  if (warning && plan && !is_planned(content, file)) warning.reset();
  const std::string library = name_for_preload(find_libexec_file("librefprof-pools.so"));
  command.environment[pools::kWarnVariable] = warning ? "" : "1";
  command.environment["LD_PRELOAD"] = others.empty() ? library : library + ":" + others;
  if (plan) {
    command.environment[pools::kPlanVariable] = fs::absolute(*plan);
  } else {
    command.environment[pools::kModeVariable] = pools::kAllSitesMode;
    // An inherited plan would take precedence over the mode.
    if (std::getenv(pools::kPlanVariable) != nullptr) {
      command.environment[pools::kPlanVariable] = "";
    }
  }
  return {command, warning, memory_percent_of(content)};
}

void replace_process(const Command& command) {
  for (const auto& [target, source] : command.descriptors) dup2(source, target);
  for (const auto& [name, value] : command.environment) setenv(name.c_str(), value.c_str(), 1);
  const std::vector<char*> arguments = as_argv(command.arguments);
  execvp(arguments[0], arguments.data());
  fail_with_errno("{}: cannot run", command.arguments[0]);
}

}  // namespace refprof
