// The DWARF of one module, from whichever files hold it, as a list of units.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "program/symbols/debug_sections.h"
#include "program/symbols/die.h"
#include "program/symbols/range_index.h"

namespace refprof {

class SplitDwarf;

struct DebugUnit {
  /// The root DIE through which the unit's line table is read.
  Die head;
  /// The root of its functions, types and variables. It is the head unless the DWARF is split.
  Die root;
  /// For the user: why its split DWARF cannot be read, in whole or in part.
  std::string problem;
};

/// The DWARF may be in the module's file, a separate debug file, a dwz file and split DWARF files.
/// Split DWARF is read on first use. DIEs live as long as this object.
class DebugInfo {
 public:
  /// `path` is where `file` was opened; debug files are looked for beside it.
  DebugInfo(ElfFile file, const std::filesystem::path& path);
  ~DebugInfo();

  /// Null without debug info.
  Dwarf* dwarf() const { return dwarf_.get(); }
  /// The module's file, and its separate debug file if it has one.
  std::vector<const ElfFile*> elf_files() const;
  const ElfFile& file() const { return file_; }
  bool has_units() const { return !units_.empty(); }
  /// The root DIEs of all units that can be read.
  std::vector<Die> roots();
  /// The compilation unit whose code holds the offset, or null. The pointer identifies the unit.
  const DebugUnit* unit_at(uint64_t offset);
  bool holds(Die die) const { return dwarfs_.contains(dwarf_cu_getdwarf(die.raw()->cu)); }

  /// For the user: why debug info that the module was built with cannot be read, in whole or in
  /// part. Empty if all can. It covers only the split units that were asked for so far.
  const std::string& problem() const { return problem_; }
  /// The size of the decompressed and copied DWARF that libelf does not own.
  size_t copied_bytes() const;

 private:
  using DwarfHandle = std::unique_ptr<Dwarf, int (*)(Dwarf*)>;
  struct UnitRange {
    uint64_t start;
    uint64_t end;
    size_t unit;
  };

  DwarfHandle begin_dwarf(const ElfFile& file, const DebugSections& sections,
                          const std::filesystem::path& path);
  void attach_dwz_file();
  void index_units();
  const DebugUnit& completed(DebugUnit& unit);

  ElfFile file_;
  std::optional<ElfFile> debug_file_;
  std::optional<ElfFile> dwz_file_;
  /// The module's path, and then that of its debug file if it has one.
  std::vector<std::filesystem::path> paths_;
  /// The module's own sections stay, as its libelf handle points into them.
  DebugSections own_sections_;
  DebugSections debug_file_sections_;
  DebugSections dwz_sections_;
  DwarfHandle dwz_dwarf_{nullptr, dwarf_end};
  DwarfHandle dwarf_{nullptr, dwarf_end};
  std::unique_ptr<SplitDwarf> split_;
  absl::flat_hash_set<const Dwarf*> dwarfs_;
  std::vector<DebugUnit> units_;
  std::vector<Die> split_type_units_;
  RangeIndex<UnitRange> unit_ranges_;
  std::string problem_;
};

}  // namespace refprof
