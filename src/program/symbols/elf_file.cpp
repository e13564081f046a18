// Reads the file through libelf, and treats whatever is damaged as absent.
#include "program/symbols/elf_file.h"

#include <absl/strings/escaping.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/core.h>

#include "base/bytes.h"
#include "base/file.h"

namespace refprof {

std::optional<ElfFile> ElfFile::open(const std::filesystem::path& path) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  // Opening a pipe or a device can block or have effects.
  if (std::error_code ignored; !is_regular_file(path, ignored)) return std::nullopt;
  const Descriptor descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!descriptor) return std::nullopt;
  ElfFile file(elf_begin(descriptor.get(), ELF_C_READ_MMAP, nullptr));
  if (elf_kind(file.get()) != ELF_K_ELF) return std::nullopt;
  // After this libelf no longer needs the descriptor.
  if (elf_cntl(file.get(), ELF_C_FDREAD) != 0) return std::nullopt;
  return file;
}

std::optional<ElfFile> ElfFile::open_build(const std::filesystem::path& path,
                                           std::string_view identity) {
  std::optional<ElfFile> file = open(path);
  return file && file->identity() == identity ? std::move(file) : std::nullopt;
}

std::string_view ElfFile::bytes() const {
  size_t size = 0;
  const char* start = elf_rawfile(get(), &size);
  return {start, size};
}

std::vector<GElf_Phdr> ElfFile::segments() const {
  std::vector<GElf_Phdr> segments;
  GElf_Phdr segment;
  for (int index = 0; gelf_getphdr(get(), index, &segment); ++index) segments.push_back(segment);
  return segments;
}

std::string_view ElfFile::bytes_at(uint64_t address) const {
  for (const GElf_Phdr& segment : segments()) {
    const uint64_t skipped = address - segment.p_vaddr;
    if (segment.p_type != PT_LOAD || skipped >= segment.p_filesz) continue;
    if (segment.p_offset + skipped >= bytes().size()) break;
    return bytes().substr(segment.p_offset + skipped, segment.p_filesz - skipped);
  }
  return {};
}

std::vector<ElfSection> ElfFile::sections() const {
  std::vector<ElfSection> sections;
  size_t names = 0;
  elf_getshdrstrndx(get(), &names);
  for (ElfSection section{}; (section.handle = elf_nextscn(get(), section.handle)) != nullptr;) {
    if (gelf_getshdr(section.handle, &section) == nullptr) continue;
    section.name = text_at(names, section.sh_name);
    sections.push_back(section);
  }
  return sections;
}

std::vector<ElfSymbol> ElfFile::symbols(const std::set<uint32_t>& table_types) const {
  std::vector<ElfSymbol> symbols;
  for (const ElfSection& table : sections()) {
    if (!table_types.contains(table.sh_type)) continue;
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(table.data(), index, &symbol) != nullptr; ++index) {
      symbols.push_back({symbol, text_at(table.sh_link, symbol.st_name)});
    }
  }
  return symbols;
}

std::string_view ElfFile::text_at(size_t string_table, size_t offset) const {
  const char* text = elf_strptr(get(), string_table, offset);
  return text != nullptr ? text : "";
}

std::set<std::string_view> ElfFile::dynamic_names(bool defined) const {
  std::set<std::string_view> names;
  for (const ElfSymbol& symbol : symbols({SHT_DYNSYM})) {
    if (symbol.is_defined() == defined) names.insert(symbol.name);
  }
  return names;
}

std::string ElfFile::build_id() const {
  const void* start = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(get(), &start);
  if (size <= 0) return {};
  return absl::BytesToHexString({static_cast<const char*>(start), static_cast<size_t>(size)});
}

std::string ElfFile::identity() const {
  if (std::string id = build_id(); !id.empty()) return id;
  return fmt::format("{:016x}", hash_bytes(bytes()));
}

std::optional<ElfImage> read_elf_image(const std::filesystem::path& path) {
  const std::optional<ElfFile> file = ElfFile::open(path);
  GElf_Ehdr header;
  if (!file || !gelf_getehdr(file->get(), &header)) return std::nullopt;

  ElfImage image{
      .identity = file->identity(),
      .file_bytes = file->bytes().size(),
      .lowest_address = UINT64_MAX,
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
