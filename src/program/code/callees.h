#pragma once

// Which function a call instruction calls, as far as the module's file shows.

#include <map>
#include <optional>
#include <string>

#include "program/symbols/elf_file.h"

namespace refprof {

class Callees {
 public:
  explicit Callees(ElfFile file);

  /// Whether the call that returns to this ELF address allocates by a function that the preloaded
  /// library does not stand in for, such as `mi_zalloc` or `mallocx`.
  bool allocates_past_pools(uint64_t return_offset) const;

 private:
  /// Follows stubs, and wrappers that end in a jump. Nothing for a call through a pointer.
  std::optional<std::string_view> callee_before(uint64_t return_offset) const;
  std::optional<std::string_view> allocator_at(uint64_t address) const;
  /// For the code of `call *SLOT(%rip)` or `jmp *SLOT(%rip)` that ends at `end`.
  std::optional<std::string_view> name_in_slot(uint64_t end, char operation) const;
  void read_section(Elf_Scn* section, const GElf_Shdr& header);

  ElfFile file_;
  /// By ELF address: what the loader puts into a word, and the module's own allocating functions.
  std::map<uint64_t, std::string_view> slots_;
  std::map<uint64_t, std::string_view> own_allocators_;
  bool imports_only_private_allocators_ = false;
};

}  // namespace refprof
