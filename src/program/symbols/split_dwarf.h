#pragma once

// Finds and reads the part of a unit that -gsplit-dwarf leaves in a .dwo file or a .dwp package.

#include <elfutils/libdw.h>

#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "program/symbols/assembled_elf.h"
#include "program/symbols/dwarf_package.h"

namespace refprof {

/// Is this the root of a unit whose DIEs are in another file?
bool is_skeleton(Dwarf_Die unit);

struct SplitUnit {
  /// It has the lines, which libdw refuses to take from a real DWARF 4 skeleton that has children.
  Dwarf_Die head{};
  /// That of the compilation unit, then those of its type units. None if it cannot be read.
  std::vector<Dwarf_Die> roots;
  /// For the user: why it cannot be read, in whole or in part.
  std::string problem;
};

/// DIEs live as long as this object.
class SplitDwarf {
 public:
  /// `sections` hold the skeletons, and must outlive this object. `paths` are those of the module
  /// and of its debug file; a package or a .dwo file may lie beside either.
  SplitDwarf(const DebugSections& sections, std::vector<std::filesystem::path> paths);

  SplitUnit read(Dwarf_Die skeleton);
  /// The size of the units that it had to copy into memory.
  size_t copied_bytes() const { return copied_bytes_; }

 private:
  /// libdw reads a split unit only if it has itself opened the file that a skeleton names. It knows
  /// neither packages nor zstd. So it gets a stand-in skeleton, which names a file that it can
  /// read.
  struct StandIn {
    std::string unit;
    std::optional<AssembledElf> elf;
    std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf{nullptr, dwarf_end};
  };

  SplitUnit read_dwo_file(Dwarf_Die skeleton, const std::filesystem::path& path);
  SplitUnit link_to_copy(Dwarf_Die skeleton, const DwoContents& contents);
  SplitUnit link(Dwarf_Die skeleton, const std::filesystem::path& path);

  const DebugSections& sections_;
  std::vector<std::filesystem::path> paths_;
  std::filesystem::path package_path_;
  std::optional<DwarfPackage> package_;
  std::deque<StandIn> stand_ins_;
  size_t copied_bytes_ = 0;
};

}  // namespace refprof
