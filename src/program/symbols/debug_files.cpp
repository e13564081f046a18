// Tries the places where gdb looks, and checks each file by its build-id or CRC.
#include "program/symbols/debug_files.h"

#include <absl/strings/escaping.h>
#include <elfutils/libdwelf.h>
#include <fmt/core.h>
#include <zlib.h>

#include <vector>

namespace refprof {
namespace {

constexpr std::string_view kSystemDebugFolder = "/usr/lib/debug";

std::filesystem::path path_for_build_id(const std::string& id) {
  return std::filesystem::path(kSystemDebugFolder) / ".build-id" / id.substr(0, 2) /
         (id.substr(2) + ".debug");
}

std::filesystem::path real_folder_of(const std::filesystem::path& path) {
  std::error_code ignored;
  return canonical(path, ignored).parent_path();
}

uint64_t crc_of(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

/// `link` is the name that the module gives for the file. If it is null, a missing file is no
/// problem.
template <typename Matches>
FoundDebugFile first_matching_file(const std::vector<std::filesystem::path>& candidates,
                                   const char* link, Matches matches) {
  std::string problem;
  for (const std::filesystem::path& candidate : candidates) {
    std::optional<ElfFile> file = ElfFile::open(candidate);
    if (file && matches(*file)) return {std::move(file), candidate};
    if (std::error_code ignored; problem.empty() && exists(candidate, ignored)) {
      problem = fmt::format("the debug file {} {}", candidate.native(),
                            file ? "is damaged or from another build" : "cannot be read as ELF");
    }
  }
  if (problem.empty() && link) problem = fmt::format("the debug file {} is missing", link);
  return {.problem = problem};
}

}  // namespace

FoundDebugFile find_debug_file(const ElfFile& module, const std::filesystem::path& path) {
  std::vector<std::filesystem::path> candidates;
  const std::string id = module.build_id();
  if (!id.empty()) candidates.push_back(path_for_build_id(id));
  GElf_Word crc = 0;
  const char* link = dwelf_elf_gnu_debuglink(module.get(), &crc);
  if (link) {
    const std::filesystem::path folder = real_folder_of(path);
    for (const auto& place :
         {folder, folder / ".debug", kSystemDebugFolder / folder.relative_path()}) {
      // A link may have the module's own name.
      if (std::error_code ignored; !equivalent(place / link, path, ignored)) {
        candidates.push_back(place / link);
      }
    }
  }
  return first_matching_file(candidates, link, [&](const ElfFile& file) {
    return id.empty() ? crc_of(file.bytes()) == crc : file.build_id() == id;
  });
}

FoundDebugFile find_dwz_file(Dwarf* dwarf, const std::filesystem::path& path) {
  const char* link = nullptr;
  const void* id_bytes = nullptr;
  const ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &id_bytes);
  if (id_size <= 0) return {};
  const std::string id =
      absl::BytesToHexString({static_cast<const char*>(id_bytes), static_cast<size_t>(id_size)});
  return first_matching_file({real_folder_of(path) / link, path_for_build_id(id)}, link,
                             [&](const ElfFile& file) { return file.build_id() == id; });
}

}  // namespace refprof
