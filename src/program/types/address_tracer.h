// Finds the type that an address points into, by looking back through a function's code for the
// typed pointer that the address was derived from.
#pragma once

#include <string>
#include <vector>

#include "program/types/sighting.h"

namespace refprof {

/// An address lies `offset` bytes into a `type`.
struct Target {
  Die type;
  int64_t offset = 0;
  /// The variable that the address was derived from.
  Die variable;
  /// An unknown index was added as well.
  bool is_indexed = false;
  /// The address is in the variable's own memory, not behind a pointer.
  bool is_variable = false;
  /// The address is of a hidden pointer to the variable, and `type` is the variable's.
  bool is_indirect = false;

  std::string variable_phrase() const {
    return variable.name().empty() ? "a variable" : "`" + std::string(variable.name()) + "`";
  }
};

using Targets = std::vector<Target>;

class AddressTracer {
 public:
  AddressTracer(TypeSystem& types, DebugModule& module, const FunctionCode& code)
      : types_(types), module_(module), code_(code) {}

  /// What the instruction's memory operand points into.
  Targets of_operand(const x86::Operation& operation);
  /// What the register points into, judged only by the variables that it holds at `pc`.
  Targets of_variables(x86::Register reg, uint64_t pc);
  /// What the pointers that are stored at these places point to.
  Targets dereference(const Targets& places);

 private:
  bool is_reference(const VariablePlace& place) const;
  void add_if_inside(Targets& targets, Target target);
  Targets of_address(const x86::Address& address, const x86::Operation& at, int depth);
  Targets of_global(int64_t address, bool is_indexed);
  Targets of_frame(const x86::Address& address, const x86::Operation& at);
  Targets of_register(x86::Register reg, const x86::Operation& from, int depth);
  Targets of_result(const x86::Operation& writer, x86::Register reg, int depth);

  TypeSystem& types_;
  DebugModule& module_;
  const FunctionCode& code_;
  bool passes_by_reference_ = types_.language_of(code_.function()) == Language::fortran;
  int steps_left_ = 0;
};

/// The types of the pointers through which these instructions reach the objects.
std::vector<Sighting> sight_at_accesses(TypeSystem& types, std::span<const OffsetUse> uses);

}  // namespace refprof
