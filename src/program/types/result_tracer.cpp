// Runs forwards through the code after a call of the allocator, and keeps track of the registers
// and stack slots that hold the new address.
#include "program/types/sighting.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <deque>
#include <map>

#include "program/types/address_tracer.h"
#include "program/types/allocating_frames.h"

namespace refprof {
namespace {

using x86::Effect;
using x86::Operation;

/// Bounds the time that one site takes.
constexpr size_t kStepsForward = 400;

/// The registers and stack slots that point into a new block, with their offsets in it.
struct Holders {
  std::map<x86::Register, int64_t> registers;
  std::map<std::pair<x86::Register, int64_t>, int64_t> slots;
  /// The processor's flags come from a test of one of these registers against null.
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

  /// The call returns the block's address plus `offset`. If the calling function in turn returns an
  /// address in the block, as a wrapper does, the result is the offset of that address.
  std::optional<int64_t> follow(const Operation& call, int64_t offset) {
    // If the callee reached the allocator by a tail call, only its return type shows the type.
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
             fmt::format("{}, which receives the address", target.variable_phrase()));
      }
    }
    const auto stored = holders.offset_in(operation.reg);
    if (operation.effect == Effect::store && stored) {
      for (const Target& target : addresses_.dereference(addresses_.of_operand(operation))) {
        note(target.type, *stored,
             fmt::format("a pointer that receives the address, by way of {}",
                         target.variable_phrase()));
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
    if (operation.is_direct_jump()) {
      pending_.emplace_back(operation.destination, holders);
    }
    if (code_.surely_continues(operation)) pending_.emplace_back(operation.end, holders);
  }

  /// Notes the first parameter's type if a callee, such as a constructor, gets the address.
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

}  // namespace

std::vector<Sighting> sight_at_allocation(TypeSystem& types, std::span<const PcId> calls) {
  std::vector<Sighting> found;
  if (const auto framed = sight_in_frames(types, calls)) found.push_back(*framed);
  std::optional<int64_t> offset = 0;
  int64_t skipped_bytes = 0;
  for (size_t i = 0; i < calls.size() && offset; ++i) {
    const Pc& pc = types.pc(calls[i]);
    const FunctionCode* code = types.code_at(pc);
    const Operation* call = code != nullptr ? code->operation_at(pc.offset) : nullptr;
    if (call == nullptr || call->effect != Effect::call) break;
    offset = ResultTracer(types, *types.module(pc.module), *code, found, skipped_bytes)
                 .follow(*call, *offset);
    if (offset && returns_raw_memory(types, code->function())) skipped_bytes = *offset;
  }
  return found;
}

}  // namespace refprof
