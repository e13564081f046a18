// Looks in the package first and then for a .dwo file, and links the unit to a stand-in skeleton.
#include "program/symbols/split_dwarf.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/bytes.h"

namespace refprof {
namespace {

struct SkeletonHeader {
  uint64_t id = 0;
  uint8_t offset_bytes = 0;
};

SkeletonHeader header_of_skeleton(Die skeleton) {
  SkeletonHeader header;
  dwarf_cu_info(skeleton.raw()->cu, nullptr, nullptr, nullptr, nullptr, &header.id, nullptr,
                &header.offset_bytes);
  return header;
}

std::string_view dwo_name_of(Die unit) {
  return unit.text(unit.has(DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name);
}

/// The section from the offset in the skeleton's attribute on, or all of it if there is none.
std::string_view part_for_unit(std::string_view section, Die skeleton,
                               std::initializer_list<unsigned> attributes) {
  for (const unsigned attribute : attributes) {
    const uint64_t base = skeleton.number(attribute).value_or(0);
    section.remove_prefix(std::min<uint64_t>(base, section.size()));
  }
  return section;
}

/// One abbreviation. The zeros that fill the array end it and the table.
constexpr std::array<uint8_t, 14> kStandInAbbreviations = {1,
                                                           DW_TAG_skeleton_unit,
                                                           DW_CHILDREN_no,
                                                           DW_AT_low_pc,
                                                           DW_FORM_addr,
                                                           DW_AT_stmt_list,
                                                           DW_FORM_sec_offset,
                                                           DW_AT_comp_dir,
                                                           DW_FORM_string,
                                                           DW_AT_dwo_name,
                                                           DW_FORM_string};

/// A skeleton unit of DWARF 5. libdw links it to a split unit of any version.
std::string stand_in_unit(Die skeleton, const std::string& path) {
  // The split unit's ranges and locations count from this address.
  Dwarf_Addr base = 0;
  dwarf_lowpc(skeleton.raw(), &base);
  // The version, the kind, the size of an address and the offset of the abbreviations.
  constexpr std::array<uint8_t, 8> kStart = {5, 0, DW_UT_skeleton, 8};
  constexpr uint32_t kLinesOffset = 0;
  const std::string body = fmt::format(
      "{0}{1}\1{2}{3}{4}{6}{5}{6}", bytes_of(kStart), bytes_of(header_of_skeleton(skeleton).id),
      bytes_of(base), bytes_of(kLinesOffset), skeleton.text(DW_AT_comp_dir), path, '\0');
  return std::string(bytes_of(static_cast<uint32_t>(body.size()))) + body;
}

}  // namespace

bool is_skeleton(Die unit) { return !dwo_name_of(unit).empty(); }

SplitDwarf::SplitDwarf(const DebugSections& sections, std::vector<std::filesystem::path> paths)
    : sections_(sections), paths_(std::move(paths)) {
  for (std::filesystem::path path : paths_) {
    if (std::optional<ElfFile> file = ElfFile::open(path += ".dwp")) {
      package_path_ = path;
      package_.emplace(std::move(*file));
      break;
    }
  }
}

SplitUnit SplitDwarf::read(Die skeleton) {
  const SkeletonHeader header = header_of_skeleton(skeleton);
  if (const auto packed =
          package_ ? package_->extract(header.id, header.offset_bytes) : std::nullopt) {
    SplitUnit unit = link_to_copy(skeleton, *packed);
    if (package_->may_share_type_units()) {
      unit.problem =
          fmt::format("refprof cannot follow the type units that source files share in {}",
                      package_path_.native());
    }
    if (!unit.roots.empty()) return unit;
  }

  const std::filesystem::path name = dwo_name_of(skeleton);
  const std::filesystem::path as_built = skeleton.text(DW_AT_comp_dir) / name;
  std::vector<std::filesystem::path> candidates{as_built};
  for (const std::filesystem::path& path : paths_) {
    const std::filesystem::path folder = path.parent_path();
    candidates.insert(candidates.end(),
                      {folder / as_built, folder / name, folder / name.filename()});
  }
  std::string problem;
  for (const std::filesystem::path& candidate : candidates) {
    if (std::error_code ignored; !exists(candidate, ignored)) continue;
    SplitUnit unit = read_dwo_file(skeleton, candidate.lexically_normal());
    if (!unit.roots.empty()) return unit;
    if (problem.empty()) problem = std::move(unit.problem);
  }
  if (problem.empty()) {
    problem =
        fmt::format("the split DWARF file {} is missing", as_built.lexically_normal().native());
  }
  if (package_) {
    problem += fmt::format(", and {} is damaged or from another build", package_path_.native());
  }
  return {.problem = problem};
}

SplitUnit SplitDwarf::read_dwo_file(Die skeleton, const std::filesystem::path& path) {
  const auto refuse = [&](std::string_view cause) {
    return SplitUnit{.problem = fmt::format("the split DWARF file {} {}", path.native(), cause)};
  };
  const std::optional<ElfFile> file = ElfFile::open(path);
  if (!file) return refuse("cannot be read as ELF");
  const DebugSections sections(*file);
  if (!sections.damage().empty()) return refuse(sections.damage());
  if (sections[".debug_info.dwo"].empty()) return refuse("is damaged or holds no split DWARF");

  // Each type unit may have a section of its own, and clang can leave all in the object file.
  const bool suits_libdw =
      sections.zstd_bytes() == 0 && std::ranges::all_of(sections.all(), [&](const auto& section) {
        return section.name.ends_with(".dwo") && !section.is_grouped &&
               section.bytes.data() == sections[section.name].data();
      });
  SplitUnit unit;
  if (suits_libdw) {
    unit = link(skeleton, absolute(path));
  } else {
    DwoContents contents;
    for (const DebugSection& section : sections.all()) {
      if (section.name.ends_with(".dwo")) contents[section.name] += section.bytes;
    }
    unit = link_to_copy(skeleton, contents);
  }
  return unit.roots.empty() ? refuse("is from another build") : unit;
}

SplitUnit SplitDwarf::link_to_copy(Die skeleton, const DwoContents& contents) {
  AssembledElf copy({contents.begin(), contents.end()});
  SplitUnit unit = link(skeleton, copy.write());
  for (const auto& [name, bytes] : contents) copied_bytes_ += unit.roots.empty() ? 0 : bytes.size();
  return unit;
}

SplitUnit SplitDwarf::link(Die skeleton, const std::filesystem::path& path) {
  StandIn& stand_in = stand_ins_.emplace_back();
  stand_in.unit = stand_in_unit(skeleton, path);
  stand_in.elf = elf_around(
      {{".debug_info", stand_in.unit},
       {".debug_abbrev", bytes_of(kStandInAbbreviations)},
       {".debug_line", part_for_unit(sections_[".debug_line"], skeleton, {DW_AT_stmt_list})},
       {".debug_line_str", sections_[".debug_line_str"]},
       {".debug_str", sections_[".debug_str"]},
       {".debug_addr",
        part_for_unit(sections_[".debug_addr"], skeleton, {DW_AT_addr_base, DW_AT_GNU_addr_base})},
       {".debug_ranges",
        part_for_unit(sections_[".debug_ranges"], skeleton, {DW_AT_GNU_ranges_base})}});
  stand_in.dwarf.reset(dwarf_begin_elf(stand_in.elf.get(), DWARF_C_READ, nullptr));

  Dwarf_CU* unit = nullptr;
  Die head;
  Die root;
  dwarf_get_units(stand_in.dwarf.get(), nullptr, &unit, nullptr, nullptr, head.raw(), root.raw());
  if (!root) {
    stand_ins_.pop_back();
    return {};
  }
  SplitUnit linked{head, {root}};
  Dwarf* split = dwarf_cu_getdwarf(root.raw()->cu);
  for (unit = nullptr;
       dwarf_get_units(split, unit, &unit, nullptr, nullptr, root.raw(), nullptr) == 0;) {
    if (root.tag() == DW_TAG_type_unit) linked.roots.push_back(root);
  }
  return linked;
}

}  // namespace refprof
