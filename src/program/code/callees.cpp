// Names a callee by the relocation of the GOT slot that the call goes through, or by its symbol.
#include "program/code/callees.h"

#include <algorithm>
#include <array>

#include "abi/functions.h"

namespace refprof {
namespace {

constexpr int kMostWrapperInstructions = 32;

bool is_replaced_allocator(std::string_view name) {
  for (size_t function = 0; function < pools::kFirstDelete; ++function) {
    const bool allocates = function != pools::k_free && function != pools::k_malloc_usable_size;
    if (allocates && name == pools::kSymbols[function]) return true;
  }
  return false;
}

bool is_private_allocator(std::string_view name) {
  const auto starts = [&](const char* prefix) { return name.starts_with(prefix); };
  const auto has = [&](const char* part) { return name.find(part) != name.npos; };
  if (std::ranges::any_of(std::array{"mi_", "tc_", "je_", "__libc_"}, starts)) {
    return std::ranges::any_of(std::array{"alloc", "new", "memalign", "dup"}, has);
  }
  return std::ranges::count(std::array{"mallocx", "rallocx", "valloc", "pvalloc", "reallocf",
                                       "reallocarr", "_aligned_malloc", "__posix_memalign"},
                            name) > 0;
}

}  // namespace

Callees::Callees(ElfFile file) : file_(std::move(file)) {
  for (const ElfSymbol& symbol : file_.symbols({SHT_SYMTAB, SHT_DYNSYM})) {
    if (symbol.is_defined() && is_private_allocator(symbol.name)) {
      own_allocators_[symbol.st_value] = symbol.name;
    }
  }
  const std::vector<ElfSymbol> dynamic = file_.symbols({SHT_DYNSYM});
  for (const ElfSection& section : file_.sections()) {
    if (section.sh_type != SHT_RELA) continue;
    GElf_Rela relocation;
    for (int index = 0; gelf_getrela(section.data(), index, &relocation) != nullptr; ++index) {
      const auto type = GELF_R_TYPE(relocation.r_info);
      const size_t symbol = GELF_R_SYM(relocation.r_info);
      if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) && symbol < dynamic.size()) {
        slots_[relocation.r_offset] = dynamic[symbol].name;
      }
    }
  }
  const std::set<std::string_view> imports = file_.imports();
  imports_only_private_allocators_ = std::ranges::any_of(imports, is_private_allocator) &&
                                     std::ranges::none_of(imports, is_replaced_allocator);
}

std::string_view Callees::name_of_callee(const x86::Operation& call) const {
  x86::Operation last = call;
  uint64_t next = call.destination;
  for (int count = 0; next != 0 && count < kMostWrapperInstructions; ++count) {
    if (own_allocators_.contains(next)) return own_allocators_.at(next);
    const std::optional<x86::Operation> operation = x86::decode(file_.bytes_at(next), next);
    if (!operation) return {};
    last = *operation;
    next = last.falls_through() ? last.end : last.destination;
  }
  if (next != 0 || !last.operand || !last.operand->is_fixed()) return {};
  const auto slot = slots_.find(last.operand->displacement);
  return slot != slots_.end() ? slot->second : "";
}

bool Callees::allocates_past_pools(uint64_t return_offset) const {
  // `call *SLOT(%rip)` has six bytes, and a direct call has five.
  for (const uint64_t start : {return_offset - 6, return_offset - 5}) {
    const std::optional<x86::Operation> call = x86::decode(file_.bytes_at(start), start);
    if (!call || call->effect != x86::Effect::call || call->end != return_offset) continue;
    if (const auto name = name_of_callee(*call); !name.empty()) return is_private_allocator(name);
  }
  return imports_only_private_allocators_;
}

}  // namespace refprof
