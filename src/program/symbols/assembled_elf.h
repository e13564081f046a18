// An ELF file that is put together in memory, as libdw takes DWARF in no other form.
#pragma once

#include <libelf.h>

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/file.h"

namespace refprof {

class AssembledElf {
 public:
  /// The sections' bytes are not copied, so they must outlive this object.
  explicit AssembledElf(const std::map<std::string, std::string_view>& sections);
  AssembledElf(const AssembledElf&) = delete;
  AssembledElf& operator=(const AssembledElf&) = delete;

  Elf* get() const { return elf_.get(); }
  /// Writes the file to memory, and gives a path that is valid until `close`.
  std::string write();
  /// Frees the descriptor, of which a process has few. `get` stays valid.
  void close() { file_ = Descriptor(); }

 private:
  size_t add_section(size_t name_offset, uint32_t type, std::string_view bytes);

  Descriptor file_;
  std::string names_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
};

}  // namespace refprof
