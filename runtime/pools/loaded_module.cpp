// Reads a loaded module's dynamic section, hash tables and relocations.
#include "pools/loaded_module.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "pools/core/pages.h"

namespace refprof::pools {
namespace {

/// The layout of a DT_GNU_HASH table: a header, a Bloom filter, the buckets, and a word for each
/// hashed symbol, which is odd for the last one of its bucket.
class GnuHashTable {
 public:
  explicit GnuHashTable(const uint32_t* words)
      : buckets_(words + 4 + 2 * words[2], words[0]), first_hashed_(words[1]) {}

  /// 0 if the bucket is empty.
  uint32_t first_in_bucket_of(std::string_view name) const {
    uint32_t hash = 5381;
    for (const char c : name) hash = hash * 33 + static_cast<uint8_t>(c);
    return buckets_[hash % buckets_.size()];
  }
  uint32_t end_of_bucket(uint32_t symbol) const {
    while (buckets_.data()[buckets_.size() + symbol - first_hashed_] % 2 == 0) ++symbol;
    return symbol + 1;
  }
  uint32_t symbol_count() const {
    const uint32_t last = std::ranges::max(buckets_);
    return last != 0 ? end_of_bucket(last) : first_hashed_;
  }

 private:
  std::span<const uint32_t> buckets_;
  uint32_t first_hashed_;
};

Word page_of(Word address) { return address / kPageBytes * kPageBytes; }

/// What the loader has set for the page, or PROT_NONE if no segment holds the address.
int protection_at(Word offset, std::span<const Elf64_Phdr> segments) {
  int protection = PROT_NONE;
  for (const Elf64_Phdr& segment : segments) {
    const Word end = segment.p_vaddr + segment.p_memsz;
    if (segment.p_type == PT_GNU_RELRO && page_of(segment.p_vaddr) <= offset &&
        offset < page_of(end)) {
      return PROT_READ;
    }
    if (segment.p_type == PT_LOAD && segment.p_vaddr <= offset && offset < end) {
      protection = PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
                   ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
    }
  }
  return protection;
}

}  // namespace

bool describe_module_at(Word address, dl_phdr_info& loaded) {
  dl_find_object found{};
  if (_dl_find_object(as_pointer(address), &found) != 0) return false;
  const auto* header = static_cast<const Elf64_Ehdr*>(found.dlfo_map_start);
  loaded = {.dlpi_addr = found.dlfo_link_map->l_addr, .dlpi_name = found.dlfo_link_map->l_name};
  if (std::memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
      header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) <= kPageBytes) {
    loaded.dlpi_phdr = static_cast<Elf64_Phdr*>(as_pointer(as_word(header) + header->e_phoff));
    loaded.dlpi_phnum = header->e_phnum;
  }
  return true;
}

const link_map* module_holding(const void* address) {
  if (&_dl_find_object == nullptr) return nullptr;
  dl_find_object found{};
  return _dl_find_object(const_cast<void*>(address), &found) == 0 ? found.dlfo_link_map : nullptr;
}

const link_map* own_module() { return module_holding(reinterpret_cast<void*>(&page_of)); }

LoadedModule::LoadedModule(const link_map& map) : map_(&map) {
  std::array<Word, DT_NUM> values{};
  Word gnu_hash = 0;
  for (const Elf64_Dyn* entry = map.l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_GNU_HASH) gnu_hash = entry->d_un.d_ptr;
    if (entry->d_tag < DT_NUM) values[entry->d_tag] = entry->d_un.d_val;
  }
  // The loader adds the module's bias to these addresses, unless they are read-only.
  const auto place = [&](Word address) {
    return as_pointer(address != 0 && address < map.l_addr ? address + map.l_addr : address);
  };
  const auto relocations = [&](int start, int size) {
    return std::span(static_cast<const Elf64_Rela*>(place(values[start])),
                     values[size] / sizeof(Elf64_Rela));
  };
  symbols_ = static_cast<const Elf64_Sym*>(place(values[DT_SYMTAB]));
  names_ = static_cast<const char*>(place(values[DT_STRTAB]));
  hash_table_ = static_cast<const uint32_t*>(place(values[DT_HASH]));
  gnu_hash_table_ = static_cast<const uint32_t*>(place(gnu_hash));
  data_relocations_ = relocations(DT_RELA, DT_RELASZ);
  call_relocations_ = relocations(DT_JMPREL, DT_PLTRELSZ);
}

const char* LoadedModule::name() const {
  return map_->l_name[0] != '\0' ? basename(map_->l_name) : program_invocation_short_name;
}

std::span<const Elf64_Sym> LoadedModule::all_symbols() const {
  if (hash_table_ != nullptr) return {symbols_, hash_table_[1]};
  return {symbols_, gnu_hash_table_ != nullptr ? GnuHashTable(gnu_hash_table_).symbol_count() : 0};
}

std::span<const Elf64_Sym> LoadedModule::candidates_for(std::string_view name) const {
  if (gnu_hash_table_ == nullptr) return all_symbols();
  const GnuHashTable table(gnu_hash_table_);
  const uint32_t first = table.first_in_bucket_of(name);
  return {symbols_ + first, first != 0 ? table.end_of_bucket(first) - first : 0};
}

const Elf64_Sym* LoadedModule::definition(std::string_view name, const Elf64_Sym* previous) const {
  for (const Elf64_Sym& symbol : candidates_for(name)) {
    if (&symbol > previous && is_defined(symbol) && names_ + symbol.st_name == name) return &symbol;
  }
  return nullptr;
}

/// This searches the relocations, as a module that defines nothing has no count of its symbols.
bool LoadedModule::imports(std::string_view name) const {
  const auto names_it = [&](const Elf64_Rela& relocation) {
    const Elf64_Sym& symbol = symbols_[ELF64_R_SYM(relocation.r_info)];
    return symbol.st_name != 0 && !is_defined(symbol) && names_ + symbol.st_name == name;
  };
  return std::ranges::any_of(call_relocations_, names_it) ||
         std::ranges::any_of(data_relocations_, names_it);
}

std::span<const Elf64_Phdr> LoadedModule::segments() const {
  dl_phdr_info wanted{.dlpi_name = map_->l_name};
  const auto copy_if_wanted = [](dl_phdr_info* loaded, size_t /*size*/, void* result) {
    if (loaded->dlpi_name != static_cast<dl_phdr_info*>(result)->dlpi_name) return 0;
    *static_cast<dl_phdr_info*>(result) = *loaded;
    return 1;
  };
  // `dl_iterate_phdr` lists only the modules of this library's namespace.
  if (dl_iterate_phdr(copy_if_wanted, &wanted) == 0)
    describe_module_at(as_word(map_->l_ld), wanted);
  return {wanted.dlpi_phdr, wanted.dlpi_phnum};
}

bool LoadedModule::overwrite(const Word& word, Word value) const {
  const int protection = protection_at(as_word(&word) - map_->l_addr, segments());
  void* const page = as_pointer(page_of(as_word(&word)));
  const bool is_writable = (protection & PROT_WRITE) != 0;
  if (protection == PROT_NONE ||
      (!is_writable && mprotect(page, kPageBytes, protection | PROT_WRITE) != 0)) {
    return false;
  }
  const_cast<volatile Word&>(word) = value;
  return is_writable || mprotect(page, kPageBytes, protection) == 0;
}

}  // namespace refprof::pools
