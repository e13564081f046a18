// Compares binaries by their identity, and source files by their hash or modification time.
#include "program/objects/changed_files.h"

#include <unistd.h>

#include <filesystem>
#include <map>

#include "base/bytes.h"
#include "base/error.h"
#include "base/file.h"
#include "program/symbols/elf_file.h"

namespace refprof {

namespace {

/// Reading a pipe or a device might never end.
bool is_readable_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), R_OK) == 0;
}

std::optional<std::string> loss_of(const std::string& path) {
  if (is_readable_file(path)) return std::nullopt;
  std::error_code ignored;
  return path + (std::filesystem::exists(path, ignored)
                     ? " is not a readable file"
                     : " has been deleted or moved since the recording");
}

bool is_newer(const std::string& source, const Module& module) {
  std::error_code ignored;
  return std::filesystem::last_write_time(source, ignored) >
         std::filesystem::last_write_time(module.path, ignored);
}

}  // namespace

std::optional<std::string> change_of(const Module& module) {
  if (module.identity.empty()) return std::nullopt;
  if (auto loss = loss_of(module.path)) return loss;
  if (ElfFile::open_build(module.path, module.identity)) return std::nullopt;
  return module.path + " has been rebuilt or replaced since the recording";
}

std::optional<std::string> change_of(const SourceStamp& source) {
  if (auto loss = loss_of(source.path)) return loss;
  if (hash_bytes(read_file(source.path)) == source.hash) return std::nullopt;
  return source.path + " has been edited since the recording";
}

std::vector<std::string> notes_on_changed_modules(const CodeMap& code) {
  std::vector<std::string> notes;
  for (size_t index = 0; index < code.modules().size(); ++index) {
    const Module& module = code.modules()[index];
    std::error_code ignored;
    if (const auto change = change_of(module)) {
      notes.push_back(*change + ", so its names and types cannot be read");
    } else if (std::filesystem::file_size(module.path, ignored) < code.file_bytes(index)) {
      notes.push_back(module.path +
                      " has been stripped since the recording, so names and types may be missing");
    }
  }
  return notes;
}

std::optional<std::string> doubt_about_source(const std::string& path, const Module& module) {
  if (!is_readable_file(path)) return std::nullopt;
  if (const auto change = change_of(module)) {
    return fmt::format("{} may have been edited, as {}", path, *change);
  }
  if (!is_newer(path, module)) return std::nullopt;
  return fmt::format("{} is newer than {} and may have been edited", path, module.path);
}

std::vector<SourceStamp> stamp_sources(const Catalog& catalog) {
  std::map<std::string_view, uint32_t> module_of_source;
  for (const Instruction& instruction : catalog.instructions) {
    for (const Frame& frame : instruction.frames) {
      if (frame.line != 0) module_of_source.try_emplace(frame.file, instruction.pc.module);
    }
  }
  std::map<uint32_t, bool> is_unchanged;
  std::vector<SourceStamp> stamps;
  for (const auto& [name, index] : module_of_source) {
    const std::string path(name);
    const Module& module = catalog.modules[index];
    if (!is_readable_file(path) || is_newer(path, module)) continue;
    if (!is_unchanged.contains(index)) is_unchanged[index] = !change_of(module);
    if (is_unchanged[index]) stamps.push_back({path, hash_bytes(read_file(path))});
  }
  return stamps;
}

}  // namespace refprof
