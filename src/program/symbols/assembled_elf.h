// ELF files that are put together in memory, as libdw takes DWARF in no other form.
#pragma once

#include <libelf.h>

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/file.h"

namespace refprof {

using ElfHandle = std::unique_ptr<Elf, int (*)(Elf*)>;
using SectionsByName = std::map<std::string, std::string_view>;

/// Makes libelf give these bytes for a section of a file that it has read.
void redirect_section(Elf_Scn* section, std::string_view bytes);

/// A file with a path.
class AssembledElf {
 public:
  /// The sections' bytes are not copied, so they must outlive this object.
  explicit AssembledElf(const SectionsByName& sections);
  AssembledElf(const AssembledElf&) = delete;
  AssembledElf& operator=(const AssembledElf&) = delete;

  /// Writes the file to memory, and gives a path that is valid while this object lives.
  std::string write();

 private:
  Elf* get() const { return elf_.get(); }
  size_t add_section(size_t name_offset, uint32_t type, std::string_view bytes);

  Descriptor file_;
  std::string names_;
  ElfHandle elf_{nullptr, elf_end};
};

/// An open file that takes neither a descriptor nor a copy of its sections, which must outlive it.
ElfHandle elf_around(const SectionsByName& sections);

}  // namespace refprof
