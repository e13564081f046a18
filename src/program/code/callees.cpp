#include "program/code/callees.h"

#include <algorithm>
#include <array>

#include "abi/functions.h"
#include "program/code/x86.h"

namespace refprof {
namespace {

// The second byte of `call *SLOT(%rip)` and of `jmp *SLOT(%rip)`.
constexpr char kCallThroughSlot = '\x15';
constexpr char kJumpThroughSlot = '\x25';
constexpr int kMostWrapperInstructions = 32;

bool is_stood_in_for(std::string_view name) {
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

/// Where the instruction that ends at `end` with a 32-bit displacement points.
uint64_t displaced_from(uint64_t end, const ElfFile& file) {
  int32_t displacement = 0;
  file.bytes_at(end - sizeof displacement)
      .copy(reinterpret_cast<char*>(&displacement), sizeof displacement);
  return end + displacement;
}

}  // namespace

Callees::Callees(ElfFile file) : file_(std::move(file)) {
  GElf_Shdr header;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file_.get(), section)) != nullptr;) {
    if (gelf_getshdr(section, &header) != nullptr) read_section(section, header);
  }
  const std::vector<std::string_view> imports = file_.imports();
  imports_only_private_allocators_ = std::ranges::any_of(imports, is_private_allocator) &&
                                     std::ranges::none_of(imports, is_stood_in_for);
}

void Callees::read_section(Elf_Scn* section, const GElf_Shdr& header) {
  const auto name_of = [&](const GElf_Sym& symbol, const GElf_Shdr& table) -> std::string_view {
    const char* name = elf_strptr(file_.get(), table.sh_link, symbol.st_name);
    return name != nullptr ? name : "";
  };
  GElf_Sym symbol;
  if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM) {
    for (int index = 0; gelf_getsym(elf_getdata(section, nullptr), index, &symbol); ++index) {
      const std::string_view name = name_of(symbol, header);
      if (symbol.st_shndx == SHN_UNDEF || !is_private_allocator(name)) continue;
      own_allocators_[symbol.st_value] = name;
    }
  }
  Elf_Scn* symbols = elf_getscn(file_.get(), header.sh_link);
  GElf_Shdr table;
  if (header.sh_type != SHT_RELA || gelf_getshdr(symbols, &table) == nullptr) return;
  GElf_Rela relocation;
  for (int index = 0; gelf_getrela(elf_getdata(section, nullptr), index, &relocation); ++index) {
    const auto type = GELF_R_TYPE(relocation.r_info);
    const auto number = static_cast<int>(GELF_R_SYM(relocation.r_info));
    if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
        gelf_getsym(elf_getdata(symbols, nullptr), number, &symbol) != nullptr) {
      slots_[relocation.r_offset] = name_of(symbol, table);
    }
  }
}

bool Callees::allocates_past_pools(uint64_t return_offset) const {
  const std::optional<std::string_view> callee = callee_before(return_offset);
  return callee ? is_private_allocator(*callee) : imports_only_private_allocators_;
}

std::optional<std::string_view> Callees::callee_before(uint64_t return_offset) const {
  if (const auto name = name_in_slot(return_offset, kCallThroughSlot)) return name;
  if (!file_.bytes_at(return_offset - 5).starts_with('\xe8')) return std::nullopt;
  return allocator_at(displaced_from(return_offset, file_));
}

std::optional<std::string_view> Callees::allocator_at(uint64_t address) const {
  for (int count = 0; count < kMostWrapperInstructions; ++count) {
    if (own_allocators_.contains(address)) return own_allocators_.at(address);
    const std::optional<x86::Operation> operation = x86::decode(file_.bytes_at(address), address);
    if (!operation) break;
    if (operation->effect == x86::Effect::jump) {
      address = operation->destination;
    } else if (operation->falls_through()) {
      address = operation->end;
    } else {
      return name_in_slot(operation->end, kJumpThroughSlot);
    }
  }
  return std::nullopt;
}

std::optional<std::string_view> Callees::name_in_slot(uint64_t end, char operation) const {
  if (!file_.bytes_at(end - 6).starts_with(std::string{'\xff', operation})) return std::nullopt;
  const auto slot = slots_.find(displaced_from(end, file_));
  return slot != slots_.end() ? std::optional(slot->second) : std::nullopt;
}

}  // namespace refprof
