// Stands in for the exec and spawn functions. All this may run in the child of a `vfork`, so it
// takes memory only from the stack.
#include "pools/children.h"

#include <alloca.h>
#include <spawn.h>

#include <atomic>
#include <cstdarg>

#include "abi/obstacles.h"
#include "abi/settings.h"
#include "pools/loaded_module.h"
#include "pools/next_function.h"
#include "pools/variables.h"
#include "pools/warning.h"

namespace refprof::pools {
namespace {

using Strings = char* const*;
using Path = std::array<char, PATH_MAX>;

constexpr const char* kPreloadVariable = "LD_PRELOAD";

using Spawn = int(pid_t*, const char*, const posix_spawn_file_actions_t*, const posix_spawnattr_t*,
                  Strings, Strings);
constinit Next<int(const char*, Strings, Strings)> next_execve("execve");
constinit Next<int(const char*, Strings, Strings)> next_execvpe("execvpe");
constinit Next<int(int, Strings, Strings)> next_fexecve("fexecve");
constinit Next<int(int, const char*, Strings, Strings, int)> next_execveat("execveat");
constinit Next<Spawn> next_posix_spawn("posix_spawn");
constinit Next<Spawn> next_posix_spawnp("posix_spawnp");

/// This flag lies in memory that forks share, as a shell starts each program from a fork. It is
/// null if no warning is wanted.
constinit std::atomic<bool>* has_warned = nullptr;

/// This library's entry in a value of LD_PRELOAD; empty if it has none.
std::string_view own_entry_in(std::string_view preloads) {
  if (own_module() == nullptr) return {};
  const char* path = own_module()->l_name;
  while (!preloads.empty()) {
    const std::string_view entry(preloads.data(),
                                 std::min(preloads.find_first_of(": "), preloads.size()));
    if (entry == path || entry == basename(path)) return entry;
    preloads.remove_prefix(std::min(entry.size() + 1, preloads.size()));
  }
  return {};
}

bool is_own_variable(const char* entry) {
  return std::ranges::any_of(
      std::array{kPreloadVariable, kPlanVariable, kModeVariable, kWarnVariable},
      [&](const char* name) { return value_in(entry, name) != nullptr; });
}

/// Calls `start` with the environment that the program would have had without the pools.
template <typename Start>
int start_without_pools(Strings environment, std::string_view preloads, Start start) {
  size_t count = 0;
  while (environment[count] != nullptr) ++count;
  auto** const kept = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  char** end = std::remove_copy_if(environment, environment + count, kept, is_own_variable);
  const std::string_view own = own_entry_in(preloads);
  if (own.size() < preloads.size()) {
    const bool is_last = own.end() == preloads.end();
    const auto before = static_cast<int>(own.data() - preloads.data()) - (is_last ? 1 : 0);
    const size_t size = std::strlen(kPreloadVariable) + preloads.size() + 1;
    *end = static_cast<char*>(alloca(size));
    std::snprintf(*end++, size, "%s=%.*s%s", kPreloadVariable, before, preloads.data(),
                  is_last ? "" : own.data() + own.size() + 1);
  }
  *end = nullptr;
  return start(kept);
}

/// Calls `start` with an environment that suits the program in `file`.
template <typename Start>
int start_program(const char* file, Strings arguments, Strings environment, Start start) {
  const char* preloads = variable_in(environment, kPreloadVariable);
  if (preloads == nullptr || own_entry_in(preloads).empty() || access(file, X_OK) != 0) {
    return start(environment);
  }
  const std::optional<Obstacle> obstacle = Obstacle::find(file, preloads, arguments);
  if (!obstacle) return start(environment);
  if (has_warned != nullptr && !has_warned->exchange(true)) {
    print_warning("%s; it runs unchanged", obstacle->describe(file).data());
  }
  // A program that ignores the variables may be a wrapper that passes them on to the plan's.
  return obstacle->ignores_preloads() ? start(environment)
                                      : start_without_pools(environment, preloads, start);
}

/// The file that `execvp` runs for the name; empty if there is none.
Path search_path(const char* name) {
  Path file{};
  if (std::strchr(name, '/') != nullptr) {
    std::snprintf(file.data(), file.size(), "%s", name);
    return file;
  }
  const char* variable = variable_in(environ, "PATH");
  for (const char* folder = variable != nullptr ? variable : "/bin:/usr/bin";; ++folder) {
    const auto size = static_cast<int>(std::strcspn(folder, ":"));
    std::snprintf(file.data(), file.size(), "%.*s%s%s", size, folder, size > 0 ? "/" : "", name);
    struct stat status {};
    if (stat(file.data(), &status) == 0 && S_ISREG(status.st_mode) &&
        access(file.data(), X_OK) == 0) {
      return file;
    }
    folder += size;
    if (*folder == '\0') return {};
  }
}

/// A name for the file that `execveat` runs.
Path path_from(int folder, const char* path) {
  Path file{};
  if (folder == AT_FDCWD || path[0] == '/') {
    std::snprintf(file.data(), file.size(), "%s", path);
  } else {
    std::snprintf(file.data(), file.size(), "/proc/self/fd/%d%s%s", folder,
                  path[0] != '\0' ? "/" : "", path);
  }
  return file;
}

/// One of the actions of `posix_spawn`, as glibc keeps them. It has no function that reads them.
struct SpawnAction {
  enum class Kind { close, duplicate, open, enter_path, enter_descriptor };

  Kind kind;
  /// A path, or a descriptor in its low half.
  Word operand;
  std::array<Word, 2> others;
};

/// A name for the file that the child finds at `path`, once its actions have changed its folder.
Path after_actions(const posix_spawn_file_actions_t* actions, const char* path) {
  const auto follow = [](const Path& folder, const char* step) {
    if (step[0] == '/' || folder[0] == '\0') return path_from(AT_FDCWD, step);
    Path joined = folder;
    const size_t size = std::strlen(joined.data());
    std::snprintf(joined.data() + size, joined.size() - size, "/%s", step);
    return joined;
  };
  Path folder{};
  if (actions == nullptr || own_module() == nullptr) return follow(folder, path);
  for (const SpawnAction& action :
       std::span(reinterpret_cast<const SpawnAction*>(actions->__actions), actions->__used)) {
    if (action.kind == SpawnAction::Kind::enter_path) {
      folder = follow(folder, static_cast<const char*>(as_pointer(action.operand)));
    } else if (action.kind == SpawnAction::Kind::enter_descriptor) {
      folder = path_from(static_cast<int>(action.operand), "");
    }
  }
  return follow(folder, path);
}

int execute_file(const char* file, Strings arguments, Strings environment) {
  return start_program(file, arguments, environment, [&](Strings fitting) {
    return next_execve.get()(file, arguments, fitting);
  });
}

int execute_name(const char* name, Strings arguments, Strings environment) {
  return start_program(search_path(name).data(), arguments, environment, [&](Strings fitting) {
    return next_execvpe.get()(name, arguments, fitting);
  });
}

/// For `execl` and its like. The list ends with null, and for `execle` the environment follows.
int execute_list(decltype(execute_file) execute, const char* program, const char* first,
                 va_list rest, bool has_environment) {
  size_t count = 0;
  va_list counted;
  va_copy(counted, rest);
  for (const char* word = first; word != nullptr; word = va_arg(counted, char*)) ++count;
  va_end(counted);
  auto** const arguments = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (size_t i = 1; i <= count; ++i) arguments[i] = va_arg(rest, char*);
  return execute(program, arguments, has_environment ? va_arg(rest, Strings) : environ);
}

}  // namespace

void watch_children(bool warns) {
  // `dlsym` takes a lock, which the child of a fork may find taken.
  next_execve.get();
  next_execvpe.get();
  next_fexecve.get();
  next_execveat.get();
  next_posix_spawn.get();
  next_posix_spawnp.get();
  if (!warns) return;
  void* shared =
      mmap(nullptr, sizeof *has_warned, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared != MAP_FAILED) has_warned = static_cast<std::atomic<bool>*>(shared);
}

// Inside the C library these do not call each other by name, so each needs a stand-in. `system`
// and `popen` need none, as their shell has this library.

REFPROF_EXPORT(int, execve, (const char* file, Strings arguments, Strings environment)) {
  return execute_file(file, arguments, environment);
}
REFPROF_EXPORT(int, execv, (const char* file, Strings arguments)) {
  return execute_file(file, arguments, environ);
}
REFPROF_EXPORT(int, execvpe, (const char* name, Strings arguments, Strings environment)) {
  return execute_name(name, arguments, environment);
}
REFPROF_EXPORT(int, execvp, (const char* name, Strings arguments)) {
  return execute_name(name, arguments, environ);
}

#define REFPROF_EXECUTE_LIST(symbol, execute, has_environment)                       \
  REFPROF_EXPORT(int, symbol, (const char* program, const char* first, ...)) {       \
    va_list rest;                                                                    \
    va_start(rest, first);                                                           \
    const int result = execute_list(execute, program, first, rest, has_environment); \
    va_end(rest);                                                                    \
    return result;                                                                   \
  }
REFPROF_EXECUTE_LIST(execl, execute_file, false)
REFPROF_EXECUTE_LIST(execle, execute_file, true)
REFPROF_EXECUTE_LIST(execlp, execute_name, false)

REFPROF_EXPORT(int, fexecve, (int file, Strings arguments, Strings environment)) {
  return start_program(path_from(file, "").data(), arguments, environment, [&](Strings fitting) {
    return next_fexecve.get()(file, arguments, fitting);
  });
}
REFPROF_EXPORT(int, execveat,
               (int folder, const char* path, Strings arguments, Strings environment, int flags)) {
  return start_program(path_from(folder, path).data(), arguments, environment,
                       [&](Strings fitting) {
                         return next_execveat.get()(folder, path, arguments, fitting, flags);
                       });
}

#define REFPROF_SPAWN(symbol, file)                                                               \
  REFPROF_EXPORT(int, symbol,                                                                     \
                 (pid_t * child, const char* program, const posix_spawn_file_actions_t* actions,  \
                  const posix_spawnattr_t* attributes, Strings arguments, Strings environment)) { \
    return start_program(file, arguments, environment, [&](Strings fitting) {                     \
      return next_##symbol.get()(child, program, actions, attributes, arguments, fitting);        \
    });                                                                                           \
  }
REFPROF_SPAWN(posix_spawn, after_actions(actions, program).data())
REFPROF_SPAWN(posix_spawnp, (std::strchr(program, '/') != nullptr ? after_actions(actions, program)
                                                                  : search_path(program))
                                .data())

}  // namespace refprof::pools
