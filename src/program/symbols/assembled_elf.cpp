// Builds the file with libelf on top of a memfd, so that it has a path for libdw to open.
#include "program/symbols/assembled_elf.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/error.h"

namespace refprof {

// libdw reads the raw form of a section's data in newer releases, and the translated one in older.
void redirect_section(Elf_Scn* section, std::string_view bytes) {
  for (Elf_Data* data : {elf_getdata(section, nullptr), elf_rawdata(section, nullptr)}) {
    if (!data) throw std::bad_alloc();
    data->d_buf = const_cast<char*>(bytes.data());
    data->d_size = bytes.size();
    data->d_type = ELF_T_BYTE;
  }
}

AssembledElf::AssembledElf(const SectionsByName& sections)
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

// Only a file that was read has raw data, so one with a byte for each section is read first.
ElfHandle elf_around(const SectionsByName& sections) {
  SectionsByName starts = sections;
  for (auto& [name, bytes] : starts) bytes = bytes.substr(0, 1);
  AssembledElf outline(starts);
  const Descriptor file(open(outline.write().c_str(), O_RDONLY | O_CLOEXEC));
  ElfHandle elf(elf_begin(file.get(), ELF_C_READ, nullptr), elf_end);
  if (elf_cntl(elf.get(), ELF_C_FDREAD) != 0) {
    fail("cannot read a file in memory for split DWARF: {}", elf_errmsg(-1));
  }
  Elf_Scn* section = nullptr;
  for (const auto& [name, bytes] : sections) {
    if (!bytes.empty()) redirect_section(section = elf_nextscn(elf.get(), section), bytes);
  }
  return elf;
}

}  // namespace refprof
