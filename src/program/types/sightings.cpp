#include "program/types/sightings.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>

#include "program/types/allocating_frames.h"

namespace refprof {
namespace {

using x86::Effect;
using x86::Operation;

// How far the code is followed. These bound the time that one site takes.
constexpr size_t kMaxUses = 200;
constexpr int kStepsBack = 400;
constexpr size_t kStepsForward = 400;
constexpr int kLongestDerivation = 8;

/// An address lies `offset` bytes into a `type`.
struct Target {
  Die type;
  int64_t offset = 0;
  /// The variable that it was derived from.
  Die variable;
  /// An unknown index was added as well.
  bool is_indexed = false;
  /// It is the variable's own memory, not something that a pointer leads to.
  bool is_variable = false;
  /// It is the memory that holds the address of the variable, which has the type.
  bool is_indirect = false;
};

using Targets = std::vector<Target>;

std::string variable_phrase(Die variable) {
  return variable.name().empty() ? "a variable" : fmt::format("`{}`", variable.name());
}

/// Finds what an address points into, by looking back through a function for typed pointers.
class AddressTracer {
 public:
  AddressTracer(TypeSystem& types, DebugModule& module, const FunctionCode& code)
      : types_(types),
        module_(module),
        code_(code),
        passes_by_reference_(types.language_of(code.function()) == Language::fortran) {}

  Targets of_operand(const Operation& operation) {
    steps_left_ = kStepsBack;
    return of_address(*operation.operand, operation, 0);
  }

  /// By the variables that are in the register.
  Targets of_variables(x86::Register reg, uint64_t pc) {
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

  /// What the pointers that lie at these places point to.
  Targets dereference(const Targets& places) {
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

 private:
  /// The debug info gives a Fortran argument not as a pointer, but as what a register points to.
  bool is_reference(const VariablePlace& place) const {
    return passes_by_reference_ && place.addend == 0 && !place.is_piece && !place.is_indirect;
  }

  Targets of_address(const x86::Address& address, const Operation& at, int depth) {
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

  void add_if_inside(Targets& targets, Target target) {
    if (static_cast<uint64_t>(target.offset) >= types_.size_of(target.type)) return;
    target.is_variable = true;
    targets.push_back(target);
  }

  Targets of_global(int64_t address, bool is_indexed) {
    Targets targets;
    const auto [variable, start] = module_.variable_before(address);
    add_if_inside(targets,
                  {variable.type(), address - static_cast<int64_t>(start), variable, is_indexed});
    return targets;
  }

  Targets of_frame(const x86::Address& address, const Operation& at) {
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

  Targets of_register(x86::Register reg, const Operation& from, int depth) {
    if (depth > kLongestDerivation || reg == x86::kRsp) return {};
    for (const Operation* at = &from; steps_left_-- > 0;) {
      Targets targets = of_variables(reg, at->start);
      at = code_.predecessor_of(*at);
      if (!targets.empty() || !at) return targets;
      if (at->writes(reg)) return of_result(*at, reg, depth + 1);
    }
    return {};
  }

  Targets of_result(const Operation& writer, x86::Register reg, int depth) {
    if (writer.effect == Effect::compute) return of_address(*writer.operand, writer, depth);
    if (writer.effect == Effect::load) {
      return dereference(of_address(*writer.operand, writer, depth));
    }
    if (writer.effect != Effect::call || reg != x86::kRax) return {};
    const Die callee = module_.function_at(writer.destination);
    const Die type = is_pointer(peel(callee.type())) ? types_.pointee_at(callee.type(), 0) : Die();
    return type ? Targets{{type, 0, callee}} : Targets();
  }

  TypeSystem& types_;
  DebugModule& module_;
  const FunctionCode& code_;
  bool passes_by_reference_;
  int steps_left_ = 0;
};

/// The registers and stack slots that point into a new block, with their offsets in it.
struct Holders {
  std::map<x86::Register, int64_t> registers;
  std::map<std::pair<x86::Register, int64_t>, int64_t> slots;
  /// The processor's flags are those of a test of one of them.
  bool is_tested = false;

  std::optional<int64_t> offset_in(x86::Register reg) const {
    const auto found = registers.find(reg);
    return found == registers.end() ? std::nullopt : std::optional(found->second);
  }

  void apply(const Operation& operation) {
    if (operation.effect == Effect::other || operation.effect >= Effect::test) {
      is_tested = operation.effect == Effect::test && offset_in(operation.reg);
    }
    std::optional<int64_t> result;
    if (operation.operand && operation.operand->index == x86::kNone) {
      const x86::Address& address = *operation.operand;
      const std::pair slot(address.base, address.displacement);
      if (operation.effect == Effect::compute) {
        if ((result = offset_in(address.base))) *result += address.displacement;
      } else if (operation.effect == Effect::load) {
        if (slots.contains(slot)) result = slots[slot];
      } else {
        slots.erase(slot);
        const auto stored = offset_in(operation.reg);
        if (operation.effect == Effect::store && stored &&
            (address.base == x86::kRsp || address.base == x86::kRbp)) {
          slots[slot] = *stored;
        }
      }
    }
    std::erase_if(registers, [&](const auto& entry) { return operation.writes(entry.first); });
    std::erase_if(slots, [&](const auto& entry) { return operation.writes(entry.first.first); });
    if (result) registers[operation.reg] = *result;
  }
};

/// Follows a new block's address from a call through the function that made the call.
class ResultTracer {
 public:
  ResultTracer(TypeSystem& types, DebugModule& module, const FunctionCode& code,
               std::vector<Sighting>& found, int64_t skipped_bytes)
      : types_(types),
        module_(module),
        code_(code),
        addresses_(types, module, code),
        found_(found),
        skipped_bytes_(skipped_bytes) {}

  /// The call returns the block's address plus `offset`. Gives what the function in turn adds to
  /// the block's address, if it returns that.
  std::optional<int64_t> follow(const Operation& call, int64_t offset) {
    // After a tail call, this is all that is left of the function that allocated.
    note_return(module_.function_at(call.destination), offset);
    pending_.push_back({call.end, {.registers = {{x86::kRax, offset}}}});
    absl::flat_hash_set<uint64_t> visited{call.start};
    for (; !pending_.empty() && visited.size() < kStepsForward; pending_.pop_front()) {
      const Operation* operation = code_.operation_at(pending_.front().first);
      if (operation && visited.insert(operation->start).second) {
        step(*operation, std::move(pending_.front().second));
      }
    }
    return returned_;
  }

 private:
  void step(const Operation& operation, Holders holders) {
    for (const auto& [reg, offset] : holders.registers) {
      for (const Target& target : addresses_.of_variables(reg, operation.start)) {
        note(target.type, offset - target.offset,
             fmt::format("{}, which receives the address", variable_phrase(target.variable)));
      }
    }
    const auto stored = holders.offset_in(operation.reg);
    if (operation.effect == Effect::store && stored) {
      for (const Target& target : addresses_.dereference(addresses_.of_operand(operation))) {
        note(target.type, *stored,
             fmt::format("a pointer that receives the address, by way of {}",
                         variable_phrase(target.variable)));
      }
    }
    const auto argument = holders.offset_in(x86::kRdi);
    if (operation.effect == Effect::call && argument) note_call(operation.destination, *argument);
    if (const auto result = holders.offset_in(x86::kRax);
        result && operation.effect == Effect::exit && is_pointer(peel(code_.function().type()))) {
      returned_ = result;
      note_return(code_.function(), *result);
    }

    // Where the allocation has failed, compilers reuse its null for pointers of any type.
    if (holders.is_tested && operation.taken_if_zero) {
      holders.is_tested = false;
      pending_.emplace_back(*operation.taken_if_zero ? operation.end : operation.destination,
                            std::move(holders));
      return;
    }
    holders.apply(operation);
    if (holders.registers.empty() && holders.slots.empty()) return;
    if (operation.effect == Effect::branch || operation.effect == Effect::jump) {
      pending_.emplace_back(operation.destination, holders);
    }
    if (code_.surely_continues(operation)) pending_.emplace_back(operation.end, holders);
  }

  /// Such as a constructor. Only the callee's own debug info knows what it takes in this register.
  void note_call(uint64_t destination, int64_t offset) {
    const FunctionCode* callee = module_.code_at(destination);
    if (!callee) return;
    const std::string source = fmt::format("the call of `{}` on it", callee->function().name());
    const Targets targets =
        AddressTracer(types_, module_, *callee).of_variables(x86::kRdi, destination);
    for (const Target& target : targets) note(target.type, offset - target.offset, source);
    // Unoptimised code has its parameters in memory. A constructor has no hidden one before `this`.
    const Die self = callee->function().follow(DW_AT_object_pointer);
    if (targets.empty() && !callee->function().type()) {
      note(types_.pointee_at(self.type(), 0), offset, source);
    }
  }

  void note_return(Die function, int64_t offset) {
    if (!is_pointer(peel(function.type()))) return;
    note(types_.pointee_at(function.type(), 0), offset,
         fmt::format("`{}`, which returns it", function.name()));
  }

  void note(Die type, int64_t offset, const std::string& source) {
    if (!type || types_.is_rust_byte(type)) return;
    found_.push_back(
        {types_.element_of(type), offset, Witness::result, source, nullptr, skipped_bytes_});
  }

  TypeSystem& types_;
  DebugModule& module_;
  const FunctionCode& code_;
  AddressTracer addresses_;
  std::vector<Sighting>& found_;
  int64_t skipped_bytes_;
  std::deque<std::pair<uint64_t, Holders>> pending_;
  std::optional<int64_t> returned_;
};

struct CodePlace {
  DebugModule* module = nullptr;
  const FunctionCode* code = nullptr;
  const Operation* operation = nullptr;
};

CodePlace find_code(TypeSystem& types, const Pc& pc) {
  const FunctionCode* code = types.code_at(pc);
  return code ? CodePlace{types.module(pc.module), code, code->operation_at(pc.offset)}
              : CodePlace();
}

}  // namespace

std::vector<Sighting> sight_at_allocation(TypeSystem& types, const Catalog& catalog,
                                          std::span<const PcId> calls) {
  std::vector<Sighting> found;
  if (const auto framed = sight_in_frames(types, catalog, calls)) found.push_back(*framed);
  std::optional<int64_t> offset = 0;
  int64_t skipped_bytes = 0;
  for (size_t i = 0; i < calls.size() && offset; ++i) {
    const CodePlace place = find_code(types, catalog.instructions[calls[i]].pc);
    if (!place.operation || place.operation->effect != Effect::call) break;
    offset = ResultTracer(types, *place.module, *place.code, found, skipped_bytes)
                 .follow(*place.operation, *offset);
    if (offset && returns_raw_memory(types, place.code->function())) skipped_bytes = *offset;
  }
  return found;
}

std::vector<Sighting> sight_at_accesses(TypeSystem& types, const Catalog& catalog,
                                        std::span<const OffsetUse> uses) {
  std::vector<Sighting> found;
  for (const OffsetUse& use : uses.first(std::min(uses.size(), kMaxUses))) {
    const Instruction& instruction = catalog.instructions[use.pc];
    const CodePlace place = find_code(types, instruction.pc);
    if (!place.operation || !place.operation->operand) continue;
    for (const Target& target :
         AddressTracer(types, *place.module, *place.code).of_operand(*place.operation)) {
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
                       fmt::format("accesses through {} in `{}`", variable_phrase(target.variable),
                                   place.code->function().name()),
                       &use});
    }
  }
  return found;
}

}  // namespace refprof
