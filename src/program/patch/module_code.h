// What must be known of a module's machine code to patch it: its instructions and loops, which
// registers are free, and where a jump could arrive. Each answer errs towards leaving code alone.
#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/container/node_hash_map.h>

#include <set>

#include "abi/loop_steps.h"
#include "input/copy/instruction.h"
#include "program/code/control_flow.h"
#include "program/code/loop_heads.h"

namespace refprof::patch {

using native::Flow;
using native::Instruction;
using native::Register;

/// A bit for each Register, and one for the flags.
using Registers = uint32_t;
inline constexpr Registers kFlags = 1 << 16;
inline constexpr Registers kCallerSaved = 0x0fc7;
constexpr Registers bit_of(Register it) { return it == native::kNoRegister ? 0 : 1U << it; }

/// What an instruction's results depend on, what it may change, and what it surely replaces.
Registers inputs_of(const Instruction& it);
Registers outputs_of(const Instruction& it);
Registers replaced_by(const Instruction& it);

/// Whether it does the same in a copy.
bool can_be_copied(const Instruction& it);
LoopStep step_of(LoopStep::Kind kind, const Instruction& it);

/// The instructions of an innermost loop, or of a block that is in none.
struct Region {
  /// The start of its header, which tells it from the others.
  uint64_t head = 0;
  bool is_loop = false;
  /// In order of address.
  std::vector<uint64_t> instructions;
};

class ModuleCode {
 public:
  explicit ModuleCode(ElfFile file);

  const Instruction& at(uint64_t pc);
  /// Those of the registers that every path from `pc` replaces before it reads them.
  Registers dead_among(uint64_t pc, Registers registers);
  /// Nothing if the instruction's function must not be patched. A loop of more instructions than
  /// `most` counts as none.
  std::optional<Region> region_around(uint64_t pc, size_t most);
  /// The instruction before `pc`, if nothing but that leads there.
  const Instruction* only_predecessor(uint64_t pc);
  /// The instructions that an entry at `pc` would replace; none if it cannot be there.
  std::vector<uint64_t> replaced_by_entry(uint64_t pc);

 private:
  struct Function {
    BlockGraph graph;
    LoopNest loops;
    /// By block.
    std::vector<std::vector<uint64_t>> instructions;
    absl::flat_hash_set<uint64_t> targets;
    /// A jump whose targets are unknown could lead anywhere in it.
    bool jumps_anywhere = false;
  };

  const Function* function_at(uint64_t pc);
  std::optional<Function> read_function(const Symbol& symbol);
  /// Returns whether these are all the places that its indirect jumps can lead to.
  bool add_table_targets(Function& function, const std::set<const Symbol*>& parts);
  bool may_be_target(const Function& function, uint64_t address);
  void find_far_targets();

  ControlFlow flow_;
  /// The kernel restarts its sequences by their addresses.
  bool has_restartable_code_ = false;
  absl::node_hash_map<uint64_t, Instruction> decoded_;
  absl::node_hash_map<const Symbol*, std::optional<Function>> functions_;
  /// By ELF address; empty until it is needed.
  std::vector<bool> is_far_target_;
};

}  // namespace refprof::patch
