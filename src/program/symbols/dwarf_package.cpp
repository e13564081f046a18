// Reads the package's indexes, and copies out one unit's part of each section.
#include "program/symbols/dwarf_package.h"

#include <cstring>

#include "base/bytes.h"

namespace refprof {
namespace {

constexpr std::string_view kDwoAbbreviations = ".debug_abbrev.dwo";

/// The section that a column of an index stands for. Empty for lines and macros, which go unused.
std::string_view section_of_column(uint32_t kind, bool is_dwarf5) {
  static const std::map<uint32_t, std::string_view> kSections{{1, ".debug_info.dwo"},
                                                              {2, ".debug_types.dwo"},
                                                              {3, kDwoAbbreviations},
                                                              {6, ".debug_str_offsets.dwo"}};
  if (kind == 5) return is_dwarf5 ? ".debug_loclists.dwo" : ".debug_loc.dwo";
  if (kind == 8) return is_dwarf5 ? ".debug_rnglists.dwo" : "";
  return kSections.contains(kind) ? kSections.at(kind) : "";
}

}  // namespace

DwarfPackage::DwarfPackage(ElfFile file) : file_(std::move(file)), sections_(file_) {
  const auto units = read_index(sections_[".debug_cu_index"]);
  units_.insert(units.begin(), units.end());
  for (auto& [signature, parts] : read_index(sections_[".debug_tu_index"])) {
    const char* abbreviations = parts[kDwoAbbreviations].data();
    type_units_.emplace(abbreviations, std::move(parts));
  }
}

std::vector<std::pair<uint64_t, DwarfPackage::Parts>> DwarfPackage::read_index(
    std::string_view index) {
  constexpr uint64_t kHeaderWords = 4;
  constexpr uint64_t kMostColumns = 16;
  const auto word = [&](uint64_t at) -> uint64_t { return load<uint32_t>(index.data() + 4 * at); };
  if (index.size() < 4 * kHeaderWords) return {};
  is_dwarf5_ = word(0) == 5;
  const uint64_t columns = word(1);
  const uint64_t rows = word(2);
  const uint64_t slots = word(3);
  // The header is followed by each slot's id, each slot's row, and each column's kind. Then come a
  // table of offsets and one of sizes.
  const uint64_t slot_rows = kHeaderWords + 2 * slots;
  const uint64_t kinds = slot_rows + slots;
  if (columns > kMostColumns || index.size() < 4 * (kinds + columns * (1 + 2 * rows))) return {};

  std::vector<std::pair<uint64_t, Parts>> units;
  for (uint64_t slot = 0; slot < slots; ++slot) {
    const uint64_t row = word(slot_rows + slot);
    if (row == 0 || row > rows) continue;
    Parts parts;
    for (uint64_t column = 0; column < columns; ++column) {
      const std::string_view name =
          section_of_column(static_cast<uint32_t>(word(kinds + column)), is_dwarf5_);
      const std::string_view whole = sections_[name];
      const uint64_t offset = word(kinds + row * columns + column);
      const uint64_t size = word(kinds + (rows + row) * columns + column);
      if (offset < whole.size()) parts[name] = whole.substr(offset, size);
    }
    units.emplace_back(load<uint64_t>(index.data() + 4 * kHeaderWords + 8 * slot),
                       std::move(parts));
  }
  return units;
}

std::optional<DwoContents> DwarfPackage::extract(uint64_t unit_id, size_t offset_bytes) const {
  const auto unit = units_.find(unit_id);
  if (unit == units_.end() || !unit->second.contains(kDwoAbbreviations)) return std::nullopt;
  DwoContents contents;
  for (const auto& [name, bytes] : unit->second) contents[std::string(name)] = bytes;
  const std::string types(section_of_column(is_dwarf5_ ? 1 : 2, is_dwarf5_));
  const auto [first, end] = type_units_.equal_range(unit->second.at(kDwoAbbreviations).data());
  for (auto type_unit = first; type_unit != end; ++type_unit) {
    if (type_unit->second.contains(types)) contents[types] += type_unit->second.at(types);
  }
  copy_strings(contents, offset_bytes);
  return contents;
}

// All units share one section of strings, which is too large to copy for each.
void DwarfPackage::copy_strings(DwoContents& contents, size_t offset_bytes) const {
  const std::string_view shared = sections_[".debug_str.dwo"];
  std::string& offsets = contents[".debug_str_offsets.dwo"];
  std::string& strings = contents[".debug_str.dwo"];
  const size_t header_bytes = is_dwarf5_ ? 2 * offset_bytes : 0;
  for (size_t at = header_bytes; at + offset_bytes <= offsets.size(); at += offset_bytes) {
    uint64_t old_offset = 0;
    std::memcpy(&old_offset, &offsets[at], offset_bytes);
    const uint64_t new_offset = strings.size();
    std::memcpy(&offsets[at], &new_offset, offset_bytes);
    const std::string_view rest = shared.substr(std::min<uint64_t>(old_offset, shared.size()));
    strings.append(rest.substr(0, rest.find('\0'))).push_back('\0');
  }
}

}  // namespace refprof
