// Copies one fragment: a run of instructions with one entry, which goes on through branches that
// are not taken and through direct jumps and calls.
#pragma once

#include "input/copy/code_cache.h"
#include "input/copy/instruction.h"

namespace refprof::native {

class FragmentWriter {
 public:
  FragmentWriter(CodeCache& cache, FragmentKey key)
      : cache_(cache), code_(cache.hot_), key_(key), variant_(static_cast<Variant>(key.variant)) {}

  Sequels write();

 private:
  // fragment_writer.cpp
  /// Returns where the last one goes on.
  uint64_t choose_instructions();
  size_t place_of_limit_check() const;
  void check_code();
  void check_limit(const Instruction& instruction);
  void copy(const Instruction& instruction);
  void copy_plain(const Instruction& instruction);
  void copy_relative(const Instruction& instruction);
  void copy_branch(const Instruction& instruction);
  void copy_indirect(const Instruction& instruction);
  void copy_system_call(const Instruction& instruction);
  void push_return(const Instruction& instruction, Register scratch);
  Site site_at(SiteKind kind, uint64_t pc) const;
  bool may_leave_at(uint64_t pc) const;
  Mark& mark(uint64_t pc, Register borrowed = kNoRegister);

  // access_writer.cpp
  bool is_recorded(const MemoryOperand& memory) const;
  bool has_records(const Instruction& instruction) const;
  void record(const Instruction& instruction);
  void append(uint32_t point, Register address);
  /// Returns the register that has it.
  Register compute_address(const MemoryOperand& memory);
  /// Keeps what the instruction is about to change, and returns the site to call after it.
  WideSite prepare_wide(const Instruction& instruction);
  /// Gives the program its r10 and r11, if they are among these.
  void load_registers(unsigned registers);
  void load_cursor();
  /// Moves the cursor past the pending accesses.
  void commit();

  CodeCache& cache_;
  Assembler& code_;
  FragmentKey key_;
  Variant variant_;
  CodeBytes origin_;
  std::vector<Instruction> instructions_;

  // The state at the end of what has been written.
  bool has_own_r10_ = false;
  bool has_own_r11_ = false;
  /// The address that r10 is known to hold.
  std::optional<uint64_t> in_r10_;
  int32_t pending_bytes_ = 0;
  /// The bytes of the current instruction's accesses, which count once it has run.
  int32_t tentative_bytes_ = 0;
  /// Going back to the current instruction would repeat something, or show wrong flags.
  bool is_under_way_ = false;
};

}  // namespace refprof::native
