// Collects the declarations of each common block from all routines, and compares them.
#include "program/symbols/common_blocks.h"

#include <algorithm>

#include "base/error.h"
#include "program/symbols/language.h"

namespace refprof {

CommonBlocks::CommonBlocks(DebugInfo& info) {
  for (const Die& unit : info.roots()) {
    if (language_of_unit(unit) != Language::fortran) continue;
    unit.for_each_descendant([&](Die die, Die /*parent*/) {
      const int tag = die.tag();
      if (tag == DW_TAG_common_block) add_block(die);
      return tag == DW_TAG_module || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block;
    });
  }
}

void CommonBlocks::add_block(Die declaration) {
  const std::string_view block = declaration.name();
  const bool is_blank = block.starts_with("__BLNK");
  std::map<uint64_t, std::string> names;
  for (const Die& variable : declaration.children()) {
    if (const auto address = variable.fixed_address()) {
      names.emplace(*address, is_blank ? std::string(variable.name())
                                       : fmt::format("{}::{}", block, variable.name()));
    }
  }
  if (names.empty()) return;
  Block& known = blocks_.try_emplace(names.begin()->first, Block{names}).first->second;
  known.is_divided_alike &= std::ranges::equal(
      names, known.names, [](const auto& a, const auto& b) { return a.first == b.first; });
}

std::optional<Variable> CommonBlocks::variable_at(const Symbol& symbol, uint64_t offset) const {
  const auto block = blocks_.find(symbol.start);
  if (block == blocks_.end() || !block->second.is_divided_alike) return std::nullopt;
  const std::map<uint64_t, std::string>& names = block->second.names;
  const auto next = names.upper_bound(offset);
  REFPROF_ASSERT(next != names.begin());
  const auto& [start, name] = *std::prev(next);
  return Variable{name, start, (next == names.end() ? symbol.end : next->first) - start};
}

}  // namespace refprof
