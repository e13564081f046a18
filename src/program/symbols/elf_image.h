// The facts about an ELF file that need no symbols: its identity, extent and kind.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace refprof {

struct ElfImage {
  /// The build-id in hex, else a hash of the file.
  std::string identity;
  uint64_t file_bytes = 0;
  /// The ELF virtual addresses that its loadable segments span, .bss included.
  uint64_t lowest_address = 0;
  uint64_t end_address = 0;
  /// The file names a dynamic loader, as static programs and most libraries do not.
  bool has_interpreter = false;
  bool is_x86_64 = false;
  /// The file has the note that REFPROF_START leaves.
  bool has_start_annotation = false;
};

/// Nothing if the file cannot be read or is not ELF.
std::optional<ElfImage> read_elf_image(const std::filesystem::path& path);

}  // namespace refprof
