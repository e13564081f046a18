#include "program/symbols/common_blocks.h"

#include <fmt/core.h>

#include <algorithm>

#include "program/symbols/language.h"

namespace refprof {

CommonBlocks::CommonBlocks(DebugInfo& info) {
  for (const Dwarf_Die& unit : info.roots()) {
    if (language_of_unit(Die(unit)) == Language::fortran) add_blocks_in(unit);
  }
}

void CommonBlocks::add_blocks_in(Dwarf_Die unit) {
  for (std::vector<Die> pending{Die(unit)}; !pending.empty();) {
    const Die scope = pending.back();
    pending.pop_back();
    for (const Die& child : scope.children()) {
      const int tag = child.tag();
      if (tag == DW_TAG_common_block) add_block(child.raw());
      if (tag == DW_TAG_module || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block) {
        pending.push_back(child);
      }
    }
  }
}

void CommonBlocks::add_block(Dwarf_Die declaration) {
  const std::string_view block = Die(declaration).name();
  const bool is_blank = block.starts_with("__BLNK");
  std::map<uint64_t, std::string> names;
  for (const Die& variable : Die(declaration).children()) {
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
  const auto& [start, name] = *std::prev(next);
  return Variable{name, start, (next == names.end() ? symbol.end : next->first) - start};
}

}  // namespace refprof
