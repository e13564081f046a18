// Keeps a table of the copies, and answers `_dl_find_object` for addresses in them.
#include "pools/copies.h"

#include <utility>

#include "pools/core/pages.h"
#include "pools/loaded_module.h"

namespace refprof::pools {
namespace {

/// By the loop's number in the plan.
constinit std::span<CopiedLoop> copies;
int find_object_or_copy(void* address, dl_find_object* found) {
  if (_dl_find_object(address, found) == 0) return 0;
  for (const CopiedLoop& copy : copies) {
    if (as_word(address) - copy.start >= copy.size_bytes) continue;
    if (_dl_find_object(as_pointer(copy.original), found) != 0) break;
    found->dlfo_map_start = as_pointer(copy.start);
    found->dlfo_map_end = as_pointer(copy.start + copy.size_bytes);
    found->dlfo_eh_frame = copy.unwind_table;
    return 0;
  }
  return -1;
}

}  // namespace

bool prepare_for_copies(size_t count) {
  auto* table = static_cast<CopiedLoop*>(map_pages(count * sizeof(CopiedLoop)));
  if (table == nullptr) return false;
  copies = {table, count};
  const auto real = reinterpret_cast<Word>(&_dl_find_object);
  const auto detour = reinterpret_cast<Word>(&find_object_or_copy);
  bool is_done = true;
  for (const LoadedModule& module : Namespace(*own_module())) {
    if (&module.map() == own_module()) continue;
    if (const Elf64_Sym* symbol = module.definition("_dl_find_object")) {
      is_done &= module.overwrite(symbol->st_value, detour - module.map().l_addr);
    } else if (module.imports("_dl_find_object")) {
      module.for_each_relocated_word([&](const Word& word) {
        if (word == real) is_done &= module.overwrite(word, detour);
      });
    }
  }
  return is_done;
}

bool make_way_for_copy(uint32_t number, Word load_bias) {
  CopiedLoop& old = copies[number];
  if (old.size_bytes == 0) return true;
  const link_map* module = module_holding(as_pointer(old.original));
  if (module != nullptr && module->l_addr == old.load_bias && old.load_bias != load_bias)
    return false;
  unmap_pages(as_pointer(old.start), std::exchange(old.size_bytes, 0));
  return true;
}

void add_copy(uint32_t number, const CopiedLoop& copy) { copies[number] = copy; }

}  // namespace refprof::pools
