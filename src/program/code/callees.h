// Tells which function a call instruction calls, as far as the module's file shows.
#pragma once

#include <map>
#include <string_view>

#include "program/code/x86_decoder.h"

namespace refprof {

class Callees {
 public:
  explicit Callees(ElfFile file);

  const ElfFile& file() const { return file_; }
  /// The imported function or private allocator that the call reaches, also through stubs and
  /// through wrappers that end in a jump. Empty for any other, and for a call through a pointer.
  std::string_view name_of_callee(const x86::Operation& call) const;
  /// Whether the call that returns to this ELF address goes to a private allocator: one that the
  /// preloaded library does not replace, such as `mi_zalloc` or `mallocx`.
  bool allocates_past_pools(uint64_t return_offset) const;

 private:
  ElfFile file_;
  /// By ELF address: the function that the loader puts into each GOT slot.
  std::map<uint64_t, std::string_view> slots_;
  /// By ELF address: the private allocators that the module itself defines.
  std::map<uint64_t, std::string_view> own_allocators_;
  bool imports_only_private_allocators_ = false;
};

}  // namespace refprof
