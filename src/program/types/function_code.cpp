// Decodes the function, and sorts the simple DWARF locations of its variables by register.
#include "program/types/function_code.h"

#include <algorithm>
#include <cstdlib>

namespace refprof {
namespace {

x86::Register from_dwarf_register(uint64_t number) {
  constexpr std::array<x86::Register, 8> kFirstEight = {0, 2, 1, 3, 6, 7, 5, 4};
  if (number >= x86::kRegisters) return x86::kNone;
  return number < kFirstEight.size() ? kFirstEight[number] : static_cast<x86::Register>(number);
}

/// The register of a step such as DW_OP_reg3, if it is of the series that starts with `first`.
x86::Register register_of(const Dwarf_Op& step, uint8_t first) {
  return step.atom < first ? x86::kNone : from_dwarf_register(step.atom - first);
}

bool is_code_scope(Die die) {
  return die.tag() == DW_TAG_lexical_block || die.tag() == DW_TAG_inlined_subroutine;
}

std::vector<VariablePlace> places_at(std::span<const VariablePlace> places, uint64_t pc) {
  std::vector<VariablePlace> found;
  std::ranges::copy_if(places, std::back_inserter(found),
                       [&](const VariablePlace& place) { return place.holds_at(pc); });
  return found;
}

}  // namespace

FunctionCode::FunctionCode(Die function, const DebugInfo& info)
    : function_(function),
      info_(info),
      unwinding_(dwarf_getcfi_elf(info.file().get()), dwarf_cfi_end) {
  for (const auto& [start, end] : function.code_ranges()) {
    for (const x86::Operation& operation : x86::decode_range(info.file(), start, end)) {
      operations_.push_back(operation);
      if (operation.is_direct_jump())
        first_jump_to_.try_emplace(operation.destination, operation.start);
    }
  }
  std::ranges::sort(operations_, {}, &x86::Operation::start);

  function.for_each_descendant([&](Die die, Die scope) {
    const bool is_variable = die.tag() == DW_TAG_variable || die.tag() == DW_TAG_formal_parameter;
    if (is_variable && die.has(DW_AT_location)) add_variable(die, scope);
    return is_code_scope(die);
  });
}

void FunctionCode::add_variable(Die variable, Die scope) {
  Dwarf_Attribute location;
  dwarf_attr(variable.raw(), DW_AT_location, &location);
  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  if (dwarf_getlocation(&location, &steps, &count) == 0) {
    for (const auto& [start, end] : scope.code_ranges())
      add_pieces({start, end, variable}, {steps, count});
    return;
  }
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0;
       (next = dwarf_getlocations(&location, next, &base, &start, &end, &steps, &count)) > 0;) {
    add_pieces({start, end, variable}, {steps, count});
  }
}

void FunctionCode::add_pieces(VariablePlace place, std::span<const Dwarf_Op> steps) {
  while (!steps.empty()) {
    const size_t size = std::ranges::find(steps, DW_OP_piece, &Dwarf_Op::atom) - steps.begin();
    place.is_piece = size < steps.size();
    if (size > 0) add_place(place, steps.first(size));
    if (size == steps.size()) break;
    place.piece_offset += steps[size].number;
    steps = steps.subspan(size + 1);
  }
}

void FunctionCode::add_place(VariablePlace place, std::span<const Dwarf_Op> steps) {
  const bool is_value = steps.size() == 2 && steps[1].atom == DW_OP_stack_value;
  place.is_indirect = steps.size() == 2 && steps[1].atom == DW_OP_deref;
  if (steps.size() > 1 && !is_value && !place.is_indirect) return;
  if (const x86::Register reg = register_of(steps[0], DW_OP_reg0); reg != x86::kNone) {
    values_[reg].push_back(place);
    return;
  }
  place.addend = static_cast<int64_t>(steps[0].number);
  if (const x86::Register reg = register_of(steps[0], DW_OP_breg0); reg != x86::kNone) {
    (is_value ? values_ : memory_)[reg].push_back(place);
  } else if (steps[0].atom == DW_OP_fbreg && !is_value) {
    in_frame_.push_back(place);
  }
}

std::optional<x86::Address> FunctionCode::frame_base_at(uint64_t pc) const {
  Dwarf_Attribute attribute;
  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  // DWARF 2 has no DW_OP_call_frame_cfa, and gives a list of registers and offsets.
  if (dwarf_getlocation_addr(dwarf_attr(function_.raw(), DW_AT_frame_base, &attribute), pc, &steps,
                             &count, 1) != 1 ||
      count != 1) {
    return std::nullopt;
  }
  if (const x86::Register reg = register_of(*steps, DW_OP_breg0); reg != x86::kNone) {
    return x86::Address{.base = reg, .displacement = static_cast<int64_t>(steps->number)};
  }
  if (steps->atom != DW_OP_call_frame_cfa) return x86::Address{register_of(*steps, DW_OP_reg0)};
  Dwarf_Frame* frame = nullptr;
  if (dwarf_cfi_addrframe(unwinding_.get(), pc, &frame) != 0 &&
      dwarf_cfi_addrframe(dwarf_getcfi(info_.dwarf()), pc, &frame) != 0) {
    return std::nullopt;
  }
  const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owner(frame, std::free);
  if (dwarf_frame_cfa(frame, &steps, &count) != 0 || count != 1 || steps->atom != DW_OP_bregx) {
    return std::nullopt;
  }
  return x86::Address{.base = from_dwarf_register(steps->number),
                      .displacement = static_cast<int64_t>(steps->number2)};
}

std::vector<VariablePlace> FunctionCode::values_in(x86::Register reg, uint64_t pc) const {
  return places_at(values_[reg], pc);
}

std::vector<VariablePlace> FunctionCode::memory_at(x86::Register reg, uint64_t pc) const {
  std::vector<VariablePlace> found = places_at(memory_[reg], pc);
  if (reg != x86::kRsp && reg != x86::kRbp) return found;
  if (const auto base = frame_base_at(pc); base && base->base == reg) {
    for (VariablePlace place : places_at(in_frame_, pc)) {
      place.addend += base->displacement;
      found.push_back(place);
    }
  }
  return found;
}

std::vector<Die> FunctionCode::frames_at(uint64_t offset) const {
  std::vector<Die> frames;
  for (Die scope = function_; scope;) {
    if (scope.tag() != DW_TAG_lexical_block) frames.insert(frames.begin(), scope);
    const std::vector<Die> children = scope.children();
    const auto inner = std::ranges::find_if(children, [&](const Die& child) {
      return is_code_scope(child) && dwarf_haspc(child.raw(), offset) == 1;
    });
    scope = inner == children.end() ? Die() : *inner;
  }
  return frames;
}

const x86::Operation* FunctionCode::operation_at(uint64_t offset) const {
  const auto found = std::ranges::upper_bound(operations_, offset, {}, &x86::Operation::end);
  return found != operations_.end() && found->start <= offset ? &*found : nullptr;
}

bool FunctionCode::surely_continues(const x86::Operation& operation) const {
  if (operation.effect != x86::Effect::call) return operation.falls_through();
  const x86::Operation* next = operation_at(operation.end);
  while (next && next->effect == x86::Effect::padding && !first_jump_to_.contains(next->start)) {
    next = operation_at(next->end);
  }
  return next && !first_jump_to_.contains(next->start);
}

const x86::Operation* FunctionCode::predecessor_of(const x86::Operation& operation) const {
  const x86::Operation* before = operation_at(operation.start - 1);
  const auto jump = first_jump_to_.find(operation.start);
  if (jump == first_jump_to_.end()) return before && before->falls_through() ? before : nullptr;
  while (before && before->effect == x86::Effect::padding) before = operation_at(before->start - 1);
  return before && surely_continues(*before) ? before : operation_at(jump->second);
}

}  // namespace refprof
