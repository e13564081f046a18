#pragma once

#include <libelf.h>

#include <cstdint>
#include <span>
#include <string_view>

#include "program/symbols/range_index.h"

namespace refprof {

struct Symbol {
  uint64_t start = 0;
  uint64_t end = 0;
  /// Mangled, without its version. The file owns the text.
  std::string_view name;
  bool is_local = false;
};

/// The sized symbols of .symtab and .dynsym. Of several aliases, it gives the most public one.
class SymbolTable {
 public:
  /// The files all describe one module, and must outlive the table.
  explicit SymbolTable(std::span<Elf* const> files);

  const Symbol* function_at(uint64_t offset) const { return functions_.find(offset); }
  const Symbol* variable_at(uint64_t offset) const { return variables_.find(offset); }

 private:
  RangeIndex<Symbol> functions_;
  RangeIndex<Symbol> variables_;
};

/// The more a name has, the more internal it is.
inline size_t leading_underscores(std::string_view name) {
  return std::min(name.find_first_not_of('_'), name.size());
}

}  // namespace refprof
