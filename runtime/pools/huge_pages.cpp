// Calls `madvise` for whole pages, so that a block's mapping stays one and can still be resized.
#include "pools/huge_pages.h"

#include <sys/mman.h>

#include <algorithm>

#include "pools/contexts.h"
#include "pools/core/pages.h"

namespace refprof::pools {

bool HugeSites::include(Modules& modules, Word return_address) const {
  return std::ranges::any_of(calls(), [&](const PlanCall& call) {
    return (call.return_offset - return_address) % kPageOffsets == 0 &&
           modules.holds(call.module, call.return_offset, return_address);
  });
}

void* on_huge_pages(Word block, size_t bytes) {
  // An allocator's mapping may end a page after the block does, by the room for its header.
  constexpr size_t kHeaderBytes = 16;
  const size_t before = block % kPageBytes;
  if (block != 0) advise_pages(block - before, before + bytes + kHeaderBytes, MADV_HUGEPAGE);
  return as_pointer(block);
}

void put_globals_on_huge_pages(std::string_view identity) {
  const auto advise = [](dl_phdr_info* loaded, size_t /*size*/, void* wanted) {
    if (!LoadedIdentity(*loaded).equals(*static_cast<std::string_view*>(wanted))) return 0;
    for (const Elf64_Phdr& it : std::span(loaded->dlpi_phdr, loaded->dlpi_phnum)) {
      if (it.p_type != PT_LOAD || it.p_memsz - it.p_filesz < HugeSites::kLeastBytes) continue;
      on_huge_pages(loaded->dlpi_addr + it.p_vaddr + it.p_filesz, it.p_memsz - it.p_filesz);
    }
    return 1;
  };
  dl_iterate_phdr(advise, &identity);
}

}  // namespace refprof::pools
