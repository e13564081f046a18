// Reads the attributes of a DIE that hold expressions and addresses.
#include "program/symbols/die.h"

namespace refprof {

std::span<const Dwarf_Op> Die::expression(unsigned name) const {
  Dwarf_Attribute attribute;
  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  if (!find(name, attribute)) return {};
  // libdw refuses the blocks that Go writes in DWARF 4. A short one is encoded as an expression is.
  if (attribute.form == DW_FORM_block1 && *attribute.valp < 0x80) attribute.form = DW_FORM_exprloc;
  if (dwarf_getlocation(&attribute, &steps, &count) != 0) return {};
  return {steps, count};
}

std::optional<uint64_t> Die::fixed_address() const {
  if (!has(DW_AT_location)) return std::nullopt;
  const std::span<const Dwarf_Op> steps = expression(DW_AT_location);
  if (steps.empty()) return std::nullopt;
  uint64_t addend = 0;
  if (steps.size() == 2 && steps[1].atom == DW_OP_plus_uconst) {
    addend = steps[1].number;
  } else if (steps.size() != 1) {
    return std::nullopt;
  }
  if (steps[0].atom == DW_OP_addr) return steps[0].number + addend;
  Dwarf_Attribute location;
  Dwarf_Attribute entry;
  Dwarf_Addr address = 0;
  if ((steps[0].atom == DW_OP_addrx || steps[0].atom == DW_OP_GNU_addr_index) &&
      dwarf_getlocation_attr(find(DW_AT_location, location), steps.data(), &entry) == 0 &&
      dwarf_formaddr(&entry, &address) == 0) {
    return address + addend;
  }
  return std::nullopt;
}

std::vector<std::pair<uint64_t, uint64_t>> Die::code_ranges() const {
  std::vector<std::pair<uint64_t, uint64_t>> ranges;
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&die_, next, &base, &start, &end)) > 0;) {
    // Linkers leave the code that they discard at address 0.
    if (start != 0 && start < end) ranges.emplace_back(start, end);
  }
  return ranges;
}

}  // namespace refprof
