// The symbols and relocations of the modules in this process, as the dynamic loader sees them.
#pragma once

#include <link.h>

#include <span>
#include <string_view>

#include "abi/block_calls.h"

namespace refprof::pools {

/// Unlike `dl_iterate_phdr`, this takes no lock, so it is safe in any allocation.
bool describe_module_at(Word address, dl_phdr_info& loaded);
/// Null if no module holds it, or the loader has not yet relocated that module.
const link_map* module_holding(const void* address);

class LoadedModule {
 public:
  explicit LoadedModule(const link_map& map);

  const link_map& map() const { return *map_; }
  /// Without its folder.
  const char* name() const;
  Word address_of(const Elf64_Sym& symbol) const { return map_->l_addr + symbol.st_value; }

  /// The definition of that name which follows `previous`, as it may have several versions.
  const Elf64_Sym* definition(std::string_view name, const Elf64_Sym* previous = nullptr) const;
  bool defines(std::string_view name) const { return definition(name) != nullptr; }
  bool imports(std::string_view name) const;
  template <typename Test>
  void find_function(Test test) const {
    for (const Elf64_Sym& symbol : all_symbols()) {
      if (is_defined_function(symbol) && test(names_ + symbol.st_name)) return;
    }
  }

  /// Visits the words into which the loader puts addresses.
  template <typename Visit>
  void for_each_relocated_word(Visit visit) const {
    for (const std::span<const Elf64_Rela> table : {data_relocations_, call_relocations_}) {
      for (const Elf64_Rela& relocation : table) {
        const auto type = ELF64_R_TYPE(relocation.r_info);
        if (type == R_X86_64_64 || type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT ||
            type == R_X86_64_RELATIVE) {
          visit(*static_cast<const Word*>(as_pointer(map_->l_addr + relocation.r_offset)));
        }
      }
    }
  }

  /// Changes a word of the module, even a read-only one. False if the system forbids that.
  bool overwrite(const Word& word, Word value) const;

 private:
  static bool is_defined(const Elf64_Sym& symbol) { return symbol.st_shndx != SHN_UNDEF; }
  std::span<const Elf64_Sym> all_symbols() const;
  /// A run of symbols that includes all those of this name.
  std::span<const Elf64_Sym> candidates_for(std::string_view name) const;
  std::span<const Elf64_Phdr> segments() const;

  const link_map* map_;
  const Elf64_Sym* symbols_ = nullptr;
  const char* names_ = nullptr;
  const uint32_t* hash_table_ = nullptr;
  const uint32_t* gnu_hash_table_ = nullptr;
  std::span<const Elf64_Rela> data_relocations_;
  std::span<const Elf64_Rela> call_relocations_;
};

/// The modules of one of the loader's namespaces. None may be loaded or unloaded meanwhile.
class Namespace {
 public:
  struct Iterator {
    const link_map* map;

    LoadedModule operator*() const { return LoadedModule(*map); }
    void operator++() { map = map->l_next; }
    bool operator==(const Iterator&) const = default;
  };

  explicit Namespace(const link_map& member) : first_(&member) {
    while (first_->l_prev != nullptr) first_ = first_->l_prev;
  }
  Iterator begin() const { return {first_}; }
  static Iterator end() { return {nullptr}; }

 private:
  const link_map* first_;
};

/// Runs `work` under the lock on the loader's lists, and tells it how many modules were ever
/// loaded.
template <typename Work>
void with_modules_fixed(Work work) {
  const auto once = [](dl_phdr_info* first, size_t /*size*/, void* it) {
    (*static_cast<Work*>(it))(first->dlpi_adds);
    return 1;
  };
  dl_iterate_phdr(once, &work);
}

/// This library. Null if another C library than glibc has loaded it.
const link_map* own_module();

}  // namespace refprof::pools
