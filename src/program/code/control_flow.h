// Builds the control-flow graphs of a module's functions from their machine code.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <optional>
#include <vector>

#include "program/code/callees.h"
#include "program/symbols/symbol_table.h"

namespace refprof {

struct BasicBlock {
  uint64_t start = 0;
  std::vector<size_t> successors;
  /// It is a `nop`, which may only align the next block and never run.
  bool is_padding = false;
};

struct BlockGraph {
  /// By address. A call ends a block too.
  std::vector<BasicBlock> blocks;
  size_t entry = 0;
  /// The block that stands for all jumps whose targets are unknown, such as computed gotos.
  std::optional<size_t> dispatcher;

  /// The address must lie in the function.
  size_t block_at(uint64_t address) const;
};

class ControlFlow {
 public:
  explicit ControlFlow(ElfFile file);

  /// Found by its symbol, or else by its entry in .eh_frame. Null if it has neither.
  const Symbol* function_at(uint64_t address) const;
  bool has_unwind_info(uint64_t address) const {
    return unwound_functions_.find(address) != nullptr;
  }
  const ElfFile& file() const { return callees_.file(); }
  const Callees& callees() const { return callees_; }
  /// Covers both parts of a function that gcc has split into `f` and `f.cold`, given either.
  BlockGraph graph_of(const Symbol& function);

 private:
  /// An instruction that ends a block, with the targets that it jumps to.
  struct Transfer : x86::Operation {
    std::vector<uint64_t> targets;
    /// For an indirect jump: its table's address or 0, with the size of an entry as the scale.
    x86::Address table;
  };

  const std::vector<Transfer>& transfers_in(const Symbol& function);
  void read_jump_table(Transfer& jump, const Symbol& function, uint64_t end) const;
  bool jumps_into(const Symbol& function, uint64_t start, uint64_t end);
  std::vector<const Symbol*> parts_of(const Symbol& function);
  bool never_returns(const x86::Operation& call);

  Callees callees_;
  SymbolTable symbols_;
  RangeIndex<Symbol> unwound_functions_;
  absl::node_hash_map<const Symbol*, std::vector<Transfer>> transfers_;
  absl::flat_hash_map<uint64_t, bool> never_returns_;
};

}  // namespace refprof
