// The instructions of one function, and where its variables are at each, inlined ones included.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "program/code/x86_decoder.h"
#include "program/symbols/debug_info.h"

namespace refprof {

/// Where a variable, or a piece of it, is during some of a function's code.
struct VariablePlace {
  uint64_t start = 0;
  uint64_t end = 0;
  Die variable;
  /// Where the piece starts in the variable.
  uint64_t piece_offset = 0;
  bool is_piece = false;
  /// The register plus this is the variable's value or, for a variable in memory, its address.
  int64_t addend = 0;
  /// The memory holds the variable's address, as for an argument that is passed by reference.
  bool is_indirect = false;

  /// gcc gives an empty range to a place that is valid only between two instructions.
  bool holds_at(uint64_t pc) const { return pc == start || (start < pc && pc < end); }
};

class FunctionCode {
 public:
  FunctionCode(Die function, const DebugInfo& info);

  Die function() const { return function_; }
  /// The inlined functions and the real one that hold the offset, innermost first.
  std::vector<Die> frames_at(uint64_t offset) const;

  /// The instruction that has a byte at the offset, or null.
  const x86::Operation* operation_at(uint64_t offset) const;
  /// An instruction that can run just before the given one, or null.
  const x86::Operation* predecessor_of(const x86::Operation& operation) const;
  /// Whether the next instruction runs after this one. A call that is followed by a jump target
  /// may never return, and so gives false.
  bool surely_continues(const x86::Operation& operation) const;

  /// The variables whose value is in the register just before the instruction at `pc`.
  std::vector<VariablePlace> values_in(x86::Register reg, uint64_t pc) const;
  /// The variables in memory that the register then addresses.
  std::vector<VariablePlace> memory_at(x86::Register reg, uint64_t pc) const;

 private:
  void add_variable(Die variable, Die scope);
  void add_pieces(VariablePlace place, std::span<const Dwarf_Op> steps);
  void add_place(VariablePlace place, std::span<const Dwarf_Op> steps);
  std::optional<x86::Address> frame_base_at(uint64_t pc) const;

  Die function_;
  const DebugInfo& info_;
  std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)> unwinding_;
  std::vector<x86::Operation> operations_;
  absl::flat_hash_map<uint64_t, uint64_t> first_jump_to_;
  std::array<std::vector<VariablePlace>, x86::kRegisters> values_;
  std::array<std::vector<VariablePlace>, x86::kRegisters> memory_;
  std::vector<VariablePlace> in_frame_;
};

}  // namespace refprof
