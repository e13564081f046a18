// Takes a .dwp package apart into the .dwo files that it was made of (DWARF 5, section 7.3.5).
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "program/symbols/debug_sections.h"

namespace refprof {

/// The contents of a .dwo file, by the names of its sections.
using DwoContents = std::map<std::string, std::string>;

class DwarfPackage {
 public:
  /// A damaged package has no units.
  explicit DwarfPackage(ElfFile file);

  /// The unit with that id, and the type units that came into the package with it.
  /// `offset_bytes` is 4, or 8 for 64-bit DWARF.
  std::optional<DwoContents> extract(uint64_t unit_id, size_t offset_bytes) const;
  /// Whether a unit may refer to a type unit from another .dwo file, which libdw cannot follow.
  bool may_share_type_units() const { return units_.size() > 1 && !type_units_.empty(); }

 private:
  /// A unit's part of each section.
  using Parts = std::map<std::string_view, std::string_view>;

  std::vector<std::pair<uint64_t, Parts>> read_index(std::string_view index);
  void copy_strings(DwoContents& contents, size_t offset_bytes) const;

  ElfFile file_;
  DebugSections sections_;
  bool is_dwarf5_ = false;
  absl::flat_hash_map<uint64_t, Parts> units_;
  /// Keyed by the start of their abbreviations, which they share with the unit of their .dwo file.
  std::multimap<const char*, Parts> type_units_;
};

}  // namespace refprof
