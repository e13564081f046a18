// Reads a module's build-id from its notes, or else hashes its file.
#include "pools/identity.h"

#include <sys/auxv.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdio>
#include <span>

#include "abi/file_bytes.h"
#include "abi/functions.h"
#include "abi/plan_words.h"

namespace refprof::pools {
namespace {

constexpr size_t kFileHashDigits = 16;

std::span<const uint8_t> build_id_of(const dl_phdr_info& loaded) {
  for (const Elf64_Phdr& segment : std::span(loaded.dlpi_phdr, loaded.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const Word padding = segment.p_align == 8 ? 7 : 3;
    const Word end = loaded.dlpi_addr + segment.p_vaddr + segment.p_filesz;
    for (Word at = end - segment.p_filesz; at + sizeof(Elf64_Nhdr) <= end;) {
      const auto* note = static_cast<const Elf64_Nhdr*>(as_pointer(at));
      const Word content = (as_word(note + 1) + note->n_namesz + padding) & ~padding;
      if (content + note->n_descsz > end) break;
      if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
          std::memcmp(note + 1, "GNU", 4) == 0) {
        return {static_cast<const uint8_t*>(as_pointer(content)), note->n_descsz};
      }
      at = (content + note->n_descsz + padding) & ~padding;
    }
  }
  return {};
}

}  // namespace

dl_phdr_info loaded_program() {
  dl_phdr_info program{};
  dl_iterate_phdr(
      [](dl_phdr_info* first, size_t /*size*/, void* copy) {
        *static_cast<dl_phdr_info*>(copy) = *first;
        return 1;
      },
      &program);
  return program;
}

const char* file_of(const dl_phdr_info& loaded) {
  if (loaded.dlpi_name[0] != '\0') return loaded.dlpi_name;
  // There is no interpreter if the loader itself was run, and then the link leads to the loader.
  return getauxval(AT_BASE) != 0 ? "/proc/self/exe" : program_invocation_name;
}

LoadedIdentity::LoadedIdentity(const dl_phdr_info& loaded) : file_(file_of(loaded)) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  const std::span<const uint8_t> id = build_id_of(loaded);
  for (size_t i = 0; i < id.size() && id.size() <= kMaxIdentityDigits / 2; ++i) {
    text_[2 * i] = kDigits[id[i] / 16];
    text_[2 * i + 1] = kDigits[id[i] % 16];
  }
}

bool LoadedIdentity::equals(std::string_view other) {
  if (text_[0] == '\0' && other.size() == kFileHashDigits) {
    const FileBytes file(file_);
    std::snprintf(text_.data(), text_.size(), "%016lx",
                  XXH3_64bits(file.bytes().data(), file.bytes().size()));
  }
  return !other.empty() && plan_words::is_keyword(other, text_.data());
}

}  // namespace refprof::pools
