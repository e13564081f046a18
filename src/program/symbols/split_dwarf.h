// Finds and reads the part of a unit that -gsplit-dwarf leaves in a .dwo file or a .dwp package.
#pragma once

#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "program/symbols/assembled_elf.h"
#include "program/symbols/die.h"
#include "program/symbols/dwarf_package.h"

namespace refprof {

/// Is this the root of a unit whose DIEs are in another file?
bool is_skeleton(Die unit);

struct SplitUnit {
  /// The stand-in skeleton, for the line table: libdw refuses a DWARF 4 skeleton that has children.
  Die head;
  /// The root of the compilation unit, then those of its type units. Empty if it cannot be read.
  std::vector<Die> roots;
  /// For the user: why it cannot be read, in whole or in part.
  std::string problem;
};

/// DIEs live as long as this object.
class SplitDwarf {
 public:
  /// `sections` hold the skeletons, and must outlive this object. `paths` are those of the module
  /// and of its debug file; a package or a .dwo file may lie beside either.
  SplitDwarf(const DebugSections& sections, std::vector<std::filesystem::path> paths);

  SplitUnit read(Die skeleton);
  /// The size of the units that it had to copy into memory.
  size_t copied_bytes() const { return copied_bytes_; }

 private:
  /// libdw reads a split unit only from the file that a skeleton names, and knows neither packages
  /// nor zstd. So each unit gets a stand-in skeleton, which names a file that libdw can read.
  struct StandIn {
    std::string unit;
    ElfHandle elf{nullptr, elf_end};
    std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf{nullptr, dwarf_end};
  };

  SplitUnit read_dwo_file(Die skeleton, const std::filesystem::path& path);
  SplitUnit link_to_copy(Die skeleton, const DwoContents& contents);
  SplitUnit link(Die skeleton, const std::filesystem::path& path);

  const DebugSections& sections_;
  std::vector<std::filesystem::path> paths_;
  std::filesystem::path package_path_;
  std::optional<DwarfPackage> package_;
  std::deque<StandIn> stand_ins_;
  size_t copied_bytes_ = 0;
};

}  // namespace refprof
