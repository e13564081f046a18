#include "program/symbols/debug_sections.h"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <new>

namespace refprof {
namespace {

/// ELFCOMPRESS_ZSTD, which Debian 12's headers lack.
constexpr uint32_t kElfCompressionZstd = 2;
/// Four bytes of zstd stand for at most one block of 128 KiB.
constexpr uint64_t kBestZstdRatio = 32768;

}  // namespace

DebugSections::DebugSections(const ElfFile& file) {
  size_t names = 0;
  if (elf_getshdrstrndx(file.get(), &names) != 0) return;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS) continue;
    const char* text = elf_strptr(file.get(), names, header.sh_name);
    std::string name = text ? text : "";
    const bool has_gnu_header = name.starts_with(".zdebug_");
    if (has_gnu_header) name.erase(1, 1);
    if (!name.starts_with(".debug_")) continue;
    const bool is_plain =
        has_gnu_header ? elf_compress_gnu(section, 0, 0) >= 0 : unpack(section, header);
    if (const Elf_Data* data = is_plain ? elf_getdata(section, nullptr) : nullptr) {
      sections_.push_back({name,
                           {static_cast<const char*>(data->d_buf), data->d_size},
                           (header.sh_flags & SHF_GROUP) != 0});
    } else if (damage_.empty()) {
      damage_ = fmt::format("has a section {} that cannot be {}", name,
                            is_plain ? "read" : "decompressed");
    }
  }
}

// libelf knows zstd only from release 0.189 on.
bool DebugSections::unpack(Elf_Scn* section, GElf_Shdr header) {
  if ((header.sh_flags & SHF_COMPRESSED) == 0) return true;
  GElf_Chdr packing;
  if (!gelf_getchdr(section, &packing)) return false;
  if (packing.ch_type != kElfCompressionZstd) return elf_compress(section, 0, 0) >= 0;

  Elf_Data* data = elf_getdata(section, nullptr);
  if (packing.ch_size / kBestZstdRatio > data->d_size) return false;
  std::unique_ptr<char[]> buffer(new (std::nothrow) char[packing.ch_size]);
  const char* frames = static_cast<const char*>(data->d_buf) + sizeof(Elf64_Chdr);
  if (!buffer || data->d_size < sizeof(Elf64_Chdr) ||
      ZSTD_decompress(buffer.get(), packing.ch_size, frames, data->d_size - sizeof(Elf64_Chdr)) !=
          packing.ch_size) {
    return false;
  }
  data->d_buf = buffers_.emplace_back(std::move(buffer)).get();
  data->d_size = packing.ch_size;
  data->d_type = ELF_T_BYTE;
  zstd_bytes_ += packing.ch_size;
  header.sh_flags &= ~uint64_t{SHF_COMPRESSED};
  return gelf_update_shdr(section, &header) != 0;
}

std::string_view DebugSections::operator[](std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &DebugSection::name);
  return found == sections_.end() ? std::string_view() : found->bytes;
}

}  // namespace refprof
