// Decompresses zlib sections with libelf, and zstd sections by itself.
#include "program/symbols/debug_sections.h"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <new>

#include "program/symbols/assembled_elf.h"

namespace refprof {
namespace {

/// ELFCOMPRESS_ZSTD, which Debian 12's headers lack.
constexpr uint32_t kElfCompressionZstd = 2;
/// Four bytes of zstd stand for at most one block of 128 KiB.
constexpr uint64_t kBestZstdRatio = 32768;

}  // namespace

DebugSections::DebugSections(const ElfFile& file) {
  for (const ElfSection& section : file.sections()) {
    if (section.sh_type == SHT_NOBITS) continue;
    std::string name(section.name);
    const bool has_gnu_header = name.starts_with(".zdebug_");
    if (has_gnu_header) name.erase(1, 1);
    if (!name.starts_with(".debug_")) continue;
    const bool is_plain = has_gnu_header ? elf_compress_gnu(section.handle, 0, 0) >= 0
                                         : unpack(section.handle, section);
    if (const Elf_Data* data = is_plain ? section.data() : nullptr) {
      sections_.push_back({name,
                           {static_cast<const char*>(data->d_buf), data->d_size},
                           (section.sh_flags & SHF_GROUP) != 0});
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
  redirect_section(section, {buffers_.emplace_back(std::move(buffer)).get(), packing.ch_size});
  zstd_bytes_ += packing.ch_size;
  header.sh_flags &= ~uint64_t{SHF_COMPRESSED};
  return gelf_update_shdr(section, &header) != 0;
}

std::string_view DebugSections::operator[](std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &DebugSection::name);
  return found == sections_.end() ? std::string_view() : found->bytes;
}

}  // namespace refprof
