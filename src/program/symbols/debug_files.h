// Finds the local files that hold a module's DWARF when the module itself does not.
#pragma once

#include <elfutils/libdw.h>

#include <filesystem>
#include <optional>
#include <string>

#include "program/symbols/elf_file.h"

namespace refprof {

struct FoundDebugFile {
  std::optional<ElfFile> file;
  std::filesystem::path path;
  /// For the user: why there is no file although one is linked to.
  std::string problem;
};

/// Searches by the build-id and the .gnu_debuglink of the module that was opened at `path`.
FoundDebugFile find_debug_file(const ElfFile& module, const std::filesystem::path& path);

/// The file into which dwz moved what the DWARF at `path` shares with others.
FoundDebugFile find_dwz_file(Dwarf* dwarf, const std::filesystem::path& path);

}  // namespace refprof
