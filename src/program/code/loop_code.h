// What the machine code around an instruction says that a trace does not: the loops that hold it,
// and where its address comes from. All answers are empty if its module's file is gone.
#pragma once

#include <map>
#include <memory>

#include "program/code/loop_heads.h"

namespace refprof {

struct MachineLoop {
  /// How often a loop inside it is taken to turn.
  static constexpr size_t kInnerTurns = 8;
  /// The ELF address of its first instruction.
  uint64_t head = 0;
  /// Those of the branches that close it or leave it.
  std::vector<uint64_t> branches;
  bool has_prefetch = false;
  /// The instructions of one turn, and those of them that use memory outside the stack frame.
  size_t instructions = 0;
  size_t references = 0;
};

struct AddressSources {
  /// The ELF addresses of the function's loads from which the address is computed, with no other
  /// load in between. Variables in the stack frame are followed like registers.
  std::vector<uint64_t> loads;
  /// It also depends on the result of a call, or outside any loop on an argument.
  bool has_unknown = false;
};

class LoopCode {
 public:
  explicit LoopCode(std::vector<Module> modules) : modules_(std::move(modules)) {}

  std::optional<x86::Operation> operation_at(const Pc& pc);
  /// Null if the module's file is gone.
  ControlFlow* flow_of(uint32_t module);
  /// The `head` of the innermost loop, or 0. It is much faster than `loops_around`.
  uint64_t loop_head_of(const Pc& pc);
  /// Innermost first.
  std::vector<MachineLoop> loops_around(const Pc& pc);
  /// The ELF addresses of what can have run last before it, looking past a jump or branch.
  std::vector<uint64_t> ran_before(const Pc& pc);
  /// Only `has_unknown` is set if the code cannot be read.
  AddressSources sources_of_address(const Pc& pc);
  /// Whether it loads from a link in a chain of pointers, so that the processor cannot start on it
  /// early. In a loop, that is an address from a load that needs its own earlier result. Outside,
  /// where the caller is unknown, it is any pointer that is used without an index.
  bool follows_chain(const Pc& pc);

 private:
  struct Function {
    BlockGraph graph;
    LoopNest nest;
    /// By address.
    std::vector<x86::Operation> operations;
    /// These two are by operation.
    std::vector<size_t> blocks;
    std::vector<std::vector<size_t>> predecessors;
  };
  struct Place {
    const Function* function = nullptr;
    size_t operation = 0;
  };

  static Function read_function(ControlFlow& flow, const Symbol& symbol);
  Place place_of(const Pc& pc);
  const AddressSources& kept_sources(const Pc& pc);

  std::vector<Module> modules_;
  std::map<uint32_t, std::unique_ptr<ControlFlow>> flows_;
  std::map<const Symbol*, Function> functions_;
  std::map<std::pair<uint32_t, uint64_t>, AddressSources> sources_;
};

}  // namespace refprof
