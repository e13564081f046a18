// Opens the files that hold the DWARF, and indexes the units by the addresses of their code.
#include "program/symbols/debug_info.h"

#include <fmt/core.h>

#include "base/lists.h"
#include "program/symbols/debug_files.h"
#include "program/symbols/split_dwarf.h"

namespace refprof {

DebugInfo::DebugInfo(ElfFile file, const std::filesystem::path& path)
    : file_(std::move(file)), paths_{path}, own_sections_(file_) {
  dwarf_ = begin_dwarf(file_, own_sections_, path);
  if (!dwarf_) {
    FoundDebugFile found = find_debug_file(file_, path);
    if (problem_.empty() || found.file) problem_ = found.problem;
    if (!found.file) return;
    debug_file_ = std::move(found.file);
    debug_file_sections_ = DebugSections(*debug_file_);
    dwarf_ = begin_dwarf(*debug_file_, debug_file_sections_, paths_.emplace_back(found.path));
  }
  if (dwarf_) attach_dwz_file();
  if (dwarf_) index_units();
}

DebugInfo::~DebugInfo() = default;

DebugInfo::DwarfHandle DebugInfo::begin_dwarf(const ElfFile& file, const DebugSections& sections,
                                              const std::filesystem::path& path) {
  DwarfHandle dwarf{nullptr, dwarf_end};
  if (!sections.damage().empty()) {
    problem_ = fmt::format("{} {}", path.native(), sections.damage());
  } else if (!sections[".debug_info"].empty()) {
    // Without the test above, libdw would accept a stripped file that keeps only .debug_frame.
    dwarf.reset(dwarf_begin_elf(file.get(), DWARF_C_READ, nullptr));
    dwarfs_.insert(dwarf.get());
  }
  return dwarf;
}

void DebugInfo::attach_dwz_file() {
  FoundDebugFile found = find_dwz_file(dwarf(), paths_.back());
  problem_ = found.problem;
  if (found.file) {
    dwz_file_ = std::move(found.file);
    dwz_sections_ = DebugSections(*dwz_file_);
    dwz_dwarf_ = begin_dwarf(*dwz_file_, dwz_sections_, found.path);
    dwarf_setalt(dwarf(), dwz_dwarf_.get());
  }
  // Without the right dwz file most names are missing, and libdw would load any file of its name.
  if (!problem_.empty()) dwarf_.reset();
}

// The index is built from the units' own ranges, because clang writes no .debug_aranges.
void DebugInfo::index_units() {
  std::vector<UnitRange> ranges;
  const auto add_ranges_of = [&](Die die) {
    for (const auto& [start, end] : die.code_ranges())
      ranges.push_back({start, end, units_.size()});
  };
  Dwarf_CU* unit = nullptr;
  Dwarf_Half version = 0;
  Die head;
  int status = 0;
  while ((status = dwarf_get_units(dwarf(), unit, &unit, &version, nullptr, head.raw(), nullptr)) ==
         0) {
    if (!head) {
      problem_ = fmt::format("{} has a kind of DWARF {} unit that refprof cannot read",
                             paths_.back().native(), version);
      continue;
    }
    add_ranges_of(head);
    // Strict DWARF 2 cannot give a unit more than one range, so its functions add theirs.
    if (version == 2) head.for_each_child(add_ranges_of);
    units_.push_back({head, is_skeleton(head) ? Die() : head});
  }
  if (status < 0) {
    problem_ = fmt::format("the debug info in {} is damaged: {}", paths_.back().native(),
                           dwarf_errmsg(-1));
  }
  unit_ranges_ = RangeIndex<UnitRange>(std::move(ranges));
}

/// Reads the split DWARF of the unit, if that is still to do.
const DebugUnit& DebugInfo::completed(DebugUnit& unit) {
  if (unit.root) return unit;
  if (!split_) {
    split_ =
        std::make_unique<SplitDwarf>(debug_file_ ? debug_file_sections_ : own_sections_, paths_);
  }
  const SplitUnit split = split_->read(unit.head);
  unit.problem = split.problem;
  if (problem_.empty()) problem_ = split.problem;
  if (split.roots.empty()) {
    unit.root = unit.head;
  } else {
    unit.head = split.head;
    unit.root = split.roots.front();
    split_type_units_.insert(split_type_units_.end(), split.roots.begin() + 1, split.roots.end());
    dwarfs_.insert(dwarf_cu_getdwarf(unit.root.raw()->cu));
  }
  return unit;
}

std::vector<const ElfFile*> DebugInfo::elf_files() const {
  if (debug_file_) return {&file_, &*debug_file_};
  return {&file_};
}

std::vector<Die> DebugInfo::roots() {
  std::vector<Die> all = mapped(units_, [&](DebugUnit& unit) { return completed(unit).root; });
  all.insert(all.end(), split_type_units_.begin(), split_type_units_.end());
  return all;
}

const DebugUnit* DebugInfo::unit_at(uint64_t offset) {
  const UnitRange* range = unit_ranges_.find(offset);
  return range ? &completed(units_[range->unit]) : nullptr;
}

size_t DebugInfo::copied_bytes() const {
  return own_sections_.zstd_bytes() + debug_file_sections_.zstd_bytes() +
         dwz_sections_.zstd_bytes() + (split_ ? split_->copied_bytes() : 0);
}

}  // namespace refprof
