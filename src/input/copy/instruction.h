// What the copy needs to know of one of the program's instructions.
#pragma once

#include <absl/container/inlined_vector.h>

#include <optional>

#include "abi/agent_calls.h"
#include "abi/assembler.h"

namespace refprof::native {

enum class Flow : uint8_t {
  next,
  branch,
  jump,
  call,
  indirect_jump,
  indirect_call,
  ret,
  system_call,
  /// It is unknown, invalid or a far transfer, and can only run where it is.
  uncopyable,
  uses_gs,
};

struct MemoryOperand {
  Address address;
  /// If set, it is the address, which is relative to the instruction.
  std::optional<uint64_t> absolute;
  uint32_t size_bytes = 0;
  bool is_read = false;
  bool is_written = false;
  bool is_stack_relative = false;
  /// What is read may be a pointer.
  bool is_word = false;
  /// See spin_waits.h.
  bool is_awaited = false;
};

/// An instruction whose accesses the agent must work out.
struct WideInstruction {
  SiteKind kind;
  WideAccess access;
  /// Numbers of vector or mask registers.
  uint8_t mask_register = 0;
  uint8_t index_register = 0;
};

struct Instruction {
  uint64_t pc = 0;
  std::array<char, 15> code{};
  uint8_t length = 0;
  Flow flow = Flow::uncopyable;
  /// Of a direct transfer.
  uint64_t target = 0;
  /// A conditional branch's opcode, in its short form; 0xc7 for xbegin.
  uint8_t branch_opcode = 0;
  /// Where an indirect transfer has its target, unless that is in `memory[0]`.
  Register target_register = kNoRegister;
  uint16_t popped_bytes = 0;

  absl::InlinedVector<MemoryOperand, 2> memory;
  /// The operand of a prefetch instruction, which is not among `memory`.
  std::optional<MemoryOperand> prefetched;
  std::optional<WideInstruction> wide;
  /// Bits by Register. One that is only partly or sometimes written counts as read too.
  uint16_t reads = 0;
  uint16_t writes = 0;
  /// Like `reads`, but without those whose old value surely makes no difference.
  uint16_t inputs = 0;
  /// What it adds to the one register that it changes, if that is all that it does.
  int32_t increment = 0;
  /// Zydis's number.
  uint16_t mnemonic = 0;
  bool has_only_general_registers = true;
  bool reads_flags = false;
  bool changes_flags = false;
  /// It sets all the arithmetic flags, and reads none.
  bool overwrites_flags = false;
  bool is_atomic = false;
  bool may_switch_stacks = false;
  bool is_padding = false;
  bool pops_flags = false;
  /// It raises a signal once it has run.
  bool traps = false;
  bool has_32_bit_addresses = false;

  /// The address of an operand that is relative to the instruction, even if nothing is accessed.
  std::optional<uint64_t> relative_address;
  uint8_t modrm_offset = 0;
  /// Where the REX, VEX or EVEX prefix is, or where a REX prefix would go.
  uint8_t prefix_offset = 0;
  enum class Prefix : uint8_t {
    none,
    none_allowed,
    rex,
    short_vex,
    long_vex
  } prefix = Prefix::none;

  std::string_view bytes() const { return {code.data(), length}; }
  uint64_t next() const { return pc + length; }
  bool uses(Register it) const { return ((reads | writes) >> it & 1) != 0; }
};

/// Decodes the instruction that `code` begins with.
Instruction decode_instruction(uint64_t pc, std::string_view code);

}  // namespace refprof::native
