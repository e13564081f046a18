// Walks backwards along one path from an instruction, until the debug info names a variable for
// the register or a load, addition or call explains its value.
#include "program/types/address_tracer.h"

#include <algorithm>

#include "base/error.h"

namespace refprof {
namespace {

using x86::Effect;
using x86::Operation;

// These limits bound the time that one site takes.
constexpr size_t kMaxUses = 200;
constexpr int kStepsBack = 400;
constexpr int kLongestDerivation = 8;

}  // namespace

Targets AddressTracer::of_operand(const Operation& operation) {
  REFPROF_ASSERT(operation.operand.has_value());
  steps_left_ = kStepsBack;
  return of_address(*operation.operand, operation, 0);
}

Targets AddressTracer::of_variables(x86::Register reg, uint64_t pc) {
  Targets targets;
  for (const VariablePlace& place : code_.values_in(reg, pc)) {
    if (const Die type = types_.pointee_at(place.variable.type(), place.piece_offset)) {
      targets.push_back({type, -place.addend, place.variable});
    }
  }
  if (!passes_by_reference_ || reg == x86::kRsp) return targets;
  for (const VariablePlace& place : code_.memory_at(reg, pc)) {
    if (is_reference(place)) targets.push_back({place.variable.type(), 0, place.variable});
  }
  return targets;
}

Targets AddressTracer::dereference(const Targets& places) {
  Targets targets;
  for (const Target& place : places) {
    if (place.is_indirect) targets.push_back({place.type, 0, place.variable});
    const auto size = static_cast<int64_t>(types_.size_of(place.type));
    if (size == 0 || place.is_indirect) continue;
    // Beyond its end there is a flexible array member, or else another element.
    Die type = place.offset >= 0 ? types_.pointee_at(place.type, place.offset) : Die();
    if (!type && (place.is_indexed || is_pointer(peel(place.type)))) {
      type = types_.pointee_at(place.type, (place.offset % size + size) % size);
    }
    if (type) targets.push_back({type, 0, place.variable});
  }
  return targets;
}

/// The debug info gives a Fortran argument not as a pointer, but as what a register points to.
bool AddressTracer::is_reference(const VariablePlace& place) const {
  return passes_by_reference_ && place.addend == 0 && !place.is_piece && !place.is_indirect;
}

Targets AddressTracer::of_address(const x86::Address& address, const Operation& at, int depth) {
  const bool is_indexed = address.index != x86::kNone;
  if (address.base == x86::kNone) return of_global(address.displacement, is_indexed);
  Targets targets = of_frame(address, at);
  if (!targets.empty()) return targets;
  targets = of_register(address.base, at, depth);
  if (targets.empty() && is_indexed && address.scale == 1) {
    targets = of_register(address.index, at, depth);
  }
  for (Target& target : targets) {
    target.offset += address.displacement;
    target.is_indexed |= is_indexed;
  }
  return targets;
}

void AddressTracer::add_if_inside(Targets& targets, Target target) {
  if (static_cast<uint64_t>(target.offset) >= types_.size_of(target.type)) return;
  target.is_variable = true;
  targets.push_back(target);
}

Targets AddressTracer::of_global(int64_t address, bool is_indexed) {
  Targets targets;
  const auto [variable, start] = module_.variable_before(address);
  add_if_inside(targets,
                {variable.type(), address - static_cast<int64_t>(start), variable, is_indexed});
  return targets;
}

Targets AddressTracer::of_frame(const x86::Address& address, const Operation& at) {
  Targets targets;
  for (const VariablePlace& place : code_.memory_at(address.base, at.start)) {
    const int64_t distance = address.displacement - place.addend;
    if (place.is_indirect && distance == 0) {
      targets.push_back({place.variable.type(), 0, place.variable, false, true, true});
    }
    if (place.is_indirect || (is_reference(place) && address.base != x86::kRsp)) continue;
    // The size of a piece is not kept, so only its start is sure.
    if (distance < 0 || (distance > 0 && place.is_piece)) continue;
    add_if_inside(targets,
                  {place.variable.type(), distance + static_cast<int64_t>(place.piece_offset),
                   place.variable, address.index != x86::kNone});
  }
  return targets;
}

Targets AddressTracer::of_register(x86::Register reg, const Operation& from, int depth) {
  if (depth > kLongestDerivation || reg == x86::kRsp) return {};
  for (const Operation* at = &from; steps_left_-- > 0;) {
    Targets targets = of_variables(reg, at->start);
    at = code_.predecessor_of(*at);
    if (!targets.empty() || !at) return targets;
    if (at->writes(reg)) return of_result(*at, reg, depth + 1);
  }
  return {};
}

Targets AddressTracer::of_result(const Operation& writer, x86::Register reg, int depth) {
  if (writer.effect == Effect::compute) return of_address(*writer.operand, writer, depth);
  if (writer.effect == Effect::load) {
    return dereference(of_address(*writer.operand, writer, depth));
  }
  if (writer.effect != Effect::call || reg != x86::kRax) return {};
  const Die callee = module_.function_at(writer.destination);
  const Die type = is_pointer(peel(callee.type())) ? types_.pointee_at(callee.type(), 0) : Die();
  return type ? Targets{{type, 0, callee}} : Targets();
}

std::vector<Sighting> sight_at_accesses(TypeSystem& types, std::span<const OffsetUse> uses) {
  std::vector<Sighting> found;
  for (const OffsetUse& use : uses.first(std::min(uses.size(), kMaxUses))) {
    const Pc& pc = types.pc(use.pc);
    const FunctionCode* code = types.code_at(pc);
    const Operation* access = code != nullptr ? code->operation_at(pc.offset) : nullptr;
    if (access == nullptr || !access->operand) continue;
    for (const Target& target :
         AddressTracer(types, *types.module(pc.module), *code).of_operand(*access)) {
      const bool is_raw = types.is_rust_byte(target.type) && use.size_bytes != 1;
      if (target.is_variable || is_raw) continue;
      const Die type = types.element_of(target.type);
      const auto size = static_cast<int64_t>(types.size_of(type));
      int64_t start = static_cast<int64_t>(use.least_offset) - target.offset;
      // A loop's pointer may be ahead of what it accesses, or behind.
      if (size != 0 && use.step != 0 && (target.offset < 0 || start < 0)) {
        start = static_cast<int64_t>(use.least_offset) - (target.offset % size + size) % size;
      }
      found.push_back({type, start, Witness::access,
                       fmt::format("accesses through {} in `{}`", target.variable_phrase(),
                                   code->function().name()),
                       &use});
    }
  }
  return found;
}

}  // namespace refprof
