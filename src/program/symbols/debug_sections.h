// The DWARF sections of an ELF file, decompressed.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "program/symbols/elf_file.h"

namespace refprof {

struct DebugSection {
  /// Such as ".debug_info" or ".debug_str.dwo".
  std::string name;
  std::string_view bytes;
  /// The section is in a section group, where libdw does not look.
  bool is_grouped = false;
};

/// Decompresses the sections inside the file's libelf handle, where libdw then finds them.
/// This object and the file must both outlive what reads them.
class DebugSections {
 public:
  DebugSections() = default;
  explicit DebugSections(const ElfFile& file);

  std::span<const DebugSection> all() const { return sections_; }
  /// The first section of that name; empty if there is none.
  std::string_view operator[](std::string_view name) const;
  /// Why a section is left out, as a clause to follow the file's name; empty if none is.
  const std::string& damage() const { return damage_; }
  /// The decompressed size of the sections that zstd had compressed.
  size_t zstd_bytes() const { return zstd_bytes_; }

 private:
  bool unpack(Elf_Scn* section, GElf_Shdr header);

  std::vector<DebugSection> sections_;
  std::vector<std::unique_ptr<char[]>> buffers_;
  std::string damage_;
  size_t zstd_bytes_ = 0;
};

}  // namespace refprof
