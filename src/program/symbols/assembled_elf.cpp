// Builds the file with libelf on top of a memfd, so that it has a path for libdw to open.
#include "program/symbols/assembled_elf.h"

#include <sys/mman.h>

#include "base/error.h"

namespace refprof {

AssembledElf::AssembledElf(const std::map<std::string, std::string_view>& sections)
    : file_(memfd_create("refprof-dwarf", MFD_CLOEXEC)), names_(1, '\0') {
  if (!file_) fail_with_errno("cannot create a file in memory for split DWARF");
  elf_.reset(elf_begin(file_.get(), ELF_C_WRITE, nullptr));
  Elf64_Ehdr* header = elf64_newehdr(get());
  if (!header) throw std::bad_alloc();
  header->e_ident[EI_DATA] = ELFDATA2LSB;
  header->e_type = ET_REL;
  header->e_machine = EM_X86_64;
  header->e_version = EV_CURRENT;
  for (const auto& [name, bytes] : sections) {
    if (bytes.empty()) continue;
    add_section(names_.size(), SHT_PROGBITS, bytes);
    names_.append(name).push_back('\0');
  }
  header->e_shstrndx = static_cast<Elf64_Half>(add_section(0, SHT_STRTAB, names_));
}

/// Returns the section's index.
size_t AssembledElf::add_section(size_t name_offset, uint32_t type, std::string_view bytes) {
  Elf_Scn* section = elf_newscn(get());
  Elf_Data* data = elf_newdata(section);
  if (!data) throw std::bad_alloc();
  data->d_buf = const_cast<char*>(bytes.data());
  data->d_size = bytes.size();
  data->d_align = 1;
  Elf64_Shdr* header = elf64_getshdr(section);
  header->sh_name = static_cast<Elf64_Word>(name_offset);
  header->sh_type = type;
  header->sh_size = bytes.size();
  return elf_ndxscn(section);
}

std::string AssembledElf::write() {
  if (elf_update(get(), ELF_C_WRITE) < 0) {
    fail("cannot write a file in memory for split DWARF: {}", elf_errmsg(-1));
  }
  return fmt::format("/proc/self/fd/{}", file_.get());
}

}  // namespace refprof
