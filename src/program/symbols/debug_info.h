#pragma once

// The DWARF of one module, from whichever files hold it, as a list of units.

#include <absl/container/flat_hash_set.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "program/symbols/debug_sections.h"
#include "program/symbols/elf_file.h"
#include "program/symbols/range_index.h"

namespace refprof {

class SplitDwarf;

struct DebugUnit {
  /// The root that has its lines.
  Dwarf_Die head;
  /// The root of its functions, types and variables. It is the head unless the DWARF is split.
  Dwarf_Die root;
  /// For the user: why its split DWARF cannot be read, in whole or in part.
  std::string problem;
};

/// A module's ELF file with its DWARF, which may be in a separate debug file, a dwz file and split
/// DWARF files. The last are read on first use. DIEs live as long as this object.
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
  /// Of all units that can be read.
  std::vector<Dwarf_Die> roots();
  /// The compilation unit whose code holds the offset, or null. One unit has one pointer.
  const DebugUnit* unit_at(uint64_t offset);
  bool holds(Dwarf_Die die) const { return dwarfs_.contains(dwarf_cu_getdwarf(die.cu)); }

  /// For the user: why debug info that the module was built with cannot be read, in whole or in
  /// part. Empty if all can. It covers only the split units that were asked for so far.
  const std::string& problem() const { return problem_; }
  /// What is kept in memory outside libelf.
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
  /// That of the module, then that of its debug file if it has one.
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
  std::vector<Dwarf_Die> split_type_units_;
  RangeIndex<UnitRange> unit_ranges_;
  std::string problem_;
};

/// Calls `visit(start, end)` for each range of the DIE's code.
template <typename Visit>
void for_each_code_range(Dwarf_Die die, Visit visit) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
    // Linkers leave the code that they discard at address 0.
    if (start != 0 && start < end) visit(start, end);
  }
}

/// Calls `visit(child)` for each child of the DIE, in the order of the file. Returns false if some
/// cannot be read.
template <typename Visit>
bool for_each_child(Dwarf_Die die, Visit visit) {
  int status = dwarf_child(&die, &die);
  for (; status == 0; status = dwarf_siblingof(&die, &die)) visit(die);
  return status > 0;
}

}  // namespace refprof
