// Reads those facts from the file's header and segments.
#include "program/symbols/elf_image.h"

#include <algorithm>
#include <limits>

#include "program/symbols/elf_file.h"

namespace refprof {

std::optional<ElfImage> read_elf_image(const std::filesystem::path& path) {
  const std::optional<ElfFile> file = ElfFile::open(path);
  GElf_Ehdr header;
  if (!file || !gelf_getehdr(file->get(), &header)) return std::nullopt;

  ElfImage image{
      .identity = file->identity(),
      .file_bytes = file->bytes().size(),
      .lowest_address = std::numeric_limits<uint64_t>::max(),
      .is_x86_64 = header.e_machine == EM_X86_64 && header.e_ident[EI_CLASS] == ELFCLASS64};
  for (const GElf_Phdr& segment : file->segments()) {
    if (segment.p_type == PT_INTERP) image.has_interpreter = true;
    if (segment.p_type == PT_NOTE) {
      using namespace std::string_view_literals;
      const std::string_view notes = file->bytes_at(segment.p_vaddr).substr(0, segment.p_filesz);
      image.has_start_annotation |= notes.find("\1\0\0\0refprof\0"sv) != std::string_view::npos;
    }
    if (segment.p_type != PT_LOAD) continue;
    image.lowest_address = std::min(image.lowest_address, segment.p_vaddr);
    image.end_address = std::max(image.end_address, segment.p_vaddr + segment.p_memsz);
  }
  image.lowest_address = std::min(image.lowest_address, image.end_address);
  return image;
}

}  // namespace refprof
