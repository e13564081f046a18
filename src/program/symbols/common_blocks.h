// Finds the variables of a Fortran common block in the debug info, as they share one symbol.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "program/symbols/debug_info.h"
#include "program/symbols/module_symbols.h"
#include "program/symbols/symbol_table.h"

namespace refprof {

/// Compilers end the symbol of a common block with an underscore, and do not mangle it.
inline bool may_be_common_block(const Symbol& symbol) {
  return symbol.name.ends_with('_') && (!symbol.name.starts_with('_') || symbol.name == "__BLNK__");
}

class CommonBlocks {
 public:
  explicit CommonBlocks(DebugInfo& info);

  /// The variable at the offset, which reaches to the next one. Nothing if the symbol is no common
  /// block, or if routines divide it in different ways.
  std::optional<Variable> variable_at(const Symbol& symbol, uint64_t offset) const;

 private:
  struct Block {
    /// By address.
    std::map<uint64_t, std::string> names;
    bool is_divided_alike = true;
  };

  void add_block(Die declaration);

  std::map<uint64_t, Block> blocks_;
};

}  // namespace refprof
