// Finds the function or variable at an address by the symbols of .symtab and .dynsym.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "program/symbols/elf_file.h"
#include "program/symbols/range_index.h"

namespace refprof {

struct Symbol {
  uint64_t start = 0;
  uint64_t end = 0;
  /// Mangled, without its version. The file owns the text.
  std::string_view name;
  bool is_local = false;

  bool holds(uint64_t address) const { return address >= start && address < end; }
};

/// Knows only symbols that have a size. Of several aliases, it gives the most public one.
class SymbolTable {
 public:
  /// The files all describe one module, and must outlive the table.
  explicit SymbolTable(const std::vector<const ElfFile*>& files);

  const Symbol* function_at(uint64_t offset) const { return functions_.find(offset); }
  const RangeIndex<Symbol>& variables() const { return variables_; }

 private:
  RangeIndex<Symbol> functions_;
  RangeIndex<Symbol> variables_;
};

/// A name with more of them is more internal: `__libc_malloc` against `malloc`.
inline size_t leading_underscores(std::string_view name) {
  return std::min(name.find_first_not_of('_'), name.size());
}

}  // namespace refprof
