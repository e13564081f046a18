// Calls `execve` with a marker and the new settings at the end of the environment. Of two values of
// a variable the loader takes the later, and the earlier is left for the program and its children.
#include "pools/restart.h"

#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "abi/settings.h"
#include "pools/core/pages.h"
#include "pools/loaded_module.h"
#include "pools/next_allocator.h"
#include "pools/variables.h"
#include "pools/warning.h"

namespace refprof::pools {
namespace {

/// Its value is the name of the process, which an `execve` changes.
constexpr const char* kMarkerVariable = "REFPROF_RESTARTED";
constexpr const char* kOwnFile = "/proc/self/exe";
constexpr size_t kAddedVariables = 3;
constexpr size_t kProcessNameBytes = 16;

constinit std::array<char, 19> blank_entry{"REFPROF_RESTARTED="};
/// What the restart has added to this process's environment.
constinit std::array<char*, kAddedVariables> added_entries{};

bool is_restarted(char** environment) {
  for (char** entry = environment; *entry != nullptr; ++entry) {
    const char* name = value_in(*entry, kMarkerVariable);
    if (name == nullptr || name[0] == '\0') continue;
    prctl(PR_SET_NAME, name + 1);
    for (size_t at = 0; at < kAddedVariables && entry[at] != nullptr; ++at)
      added_entries[at] = entry[at];
    return true;
  }
  return false;
}

const char* huge_page_setting(const char* allocator) {
  if (allocator == nullptr) return nullptr;
  if (std::strstr(allocator, "mimalloc") != nullptr) return "MIMALLOC_LARGE_OS_PAGES=1";
  return std::strstr(allocator, "jemalloc") != nullptr ? "MALLOC_CONF=thp:always" : nullptr;
}

/// The path that the program was started by, unless that is a script's.
const char* own_path() {
  const auto* path = static_cast<const char*>(as_pointer(getauxval(AT_EXECFN)));
  struct stat named {};
  struct stat own {};
  const bool is_own = syscall(SYS_stat, path, &named) == 0 &&
                      syscall(SYS_stat, kOwnFile, &own) == 0 && named.st_dev == own.st_dev &&
                      named.st_ino == own.st_ino;
  return is_own ? path : kOwnFile;
}

void restart(const char* library, bool goes_first, const char* setting, char** arguments,
             char** environment) {
  size_t count = 0;
  while (environment[count] != nullptr) ++count;
  const char* preloaded = variable_in(environment, "LD_PRELOAD");
  if (preloaded == nullptr) preloaded = "";
  const size_t text_bytes = std::strlen(preloaded) + 2 * PATH_MAX;
  const size_t bytes = (count + kAddedVariables + 1) * sizeof(char*) + text_bytes;
  auto* entries = static_cast<const char**>(map_pages(bytes));
  if (entries == nullptr) return;
  std::copy_n(environment, count, entries);

  std::array<char, kProcessNameBytes> name{};
  prctl(PR_GET_NAME, name.data());
  std::array<char, 64> marker{};
  std::snprintf(marker.data(), marker.size(), "%s=:%s", kMarkerVariable, name.data());
  char* const preload = reinterpret_cast<char*>(entries) + bytes - text_bytes;
  std::snprintf(preload, text_bytes, "LD_PRELOAD=%s:%s", goes_first ? library : preloaded,
                goes_first ? preloaded : library);
  entries[count++] = marker.data();
  if (library[0] != '\0') entries[count++] = preload;
  entries[count] = setting;
  syscall(SYS_execve, own_path(), arguments, entries);
  unmap_pages(entries, bytes);
}

}  // namespace

void restart_on(const Foundation& foundation, char** arguments, char** environment) {
  // Without an interpreter the loader itself was run, and its arguments are gone.
  if (is_restarted(environment) || getauxval(AT_BASE) == 0) return;
  const char* allocator = other_allocator();
  std::array<char, PATH_MAX> library{};
  QuotedText path = allocator == nullptr ? foundation.allocator : QuotedText();
  for (size_t size = 0; !path.empty() && size + 1 < library.size();) library[size++] = path.take();
  if (library[0] != '\0' && syscall(SYS_access, library.data(), R_OK) != 0) {
    if (!is_hushed(environment)) {
      print_warning("the plan's allocator %s is not installed; the rest of the plan applies",
                    library.data());
    }
    library[0] = '\0';
  }
  if (library[0] != '\0') allocator = basename(library.data());
  const char* setting = foundation.has_huge_pages ? huge_page_setting(allocator) : nullptr;
  if (library[0] != '\0' || setting != nullptr)
    restart(library.data(), !foundation.routes_allocations, setting, arguments, environment);
}

void forget_restart() {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (std::ranges::count(added_entries, *entry) != 0) *entry = blank_entry.data();
  }
}

}  // namespace refprof::pools
