// Decodes x86-64 instructions, as far as it takes to follow control flow, and a pointer through
// registers and memory.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "program/symbols/elf_file.h"

namespace refprof::x86 {

/// Numbered as in the machine code, from 0 to 15.
using Register = int;
inline constexpr Register kNone = -1, kRax = 0, kRsp = 4, kRbp = 5, kRdi = 7, kRegisters = 16;

/// base + index * scale + displacement. An address relative to the PC is made absolute.
struct Address {
  Register base = kNone;
  /// rsp is never an index, so kRsp stands for the vector of indexes of a gather.
  Register index = kNone;
  int scale = 1;
  int64_t displacement = 0;

  bool is_fixed() const { return base == kNone && index == kNone; }
};

/// The order matters: the effects from `call` on transfer control, and those from `jump` on never
/// fall through to the next instruction.
enum class Effect : uint8_t {
  other,
  padding,
  /// `reg` gets the value of `operand`: a move between registers, an addition or `lea`.
  compute,
  /// These move all 64 bits of `reg`, from or to `operand`.
  load,
  store,
  /// Compares all of `reg` with zero.
  test,
  call,
  branch,
  jump,
  indirect_jump,
  exit,
  trap
};

/// One decoded instruction, at the ELF addresses from `start` to `end`.
struct Operation {
  uint64_t start = 0;
  uint64_t end = 0;
  Effect effect = Effect::other;
  Register reg = kNone;
  std::optional<Address> operand;
  /// The target of a direct call, branch or jump; else 0.
  uint64_t destination = 0;
  /// True for `jz`, false for `jnz`, and nothing for all other instructions.
  std::optional<bool> taken_if_zero;
  /// A bit for each register that it may change.
  uint16_t written = 0;
  /// A bit for each register whose value it uses, except to address memory.
  uint16_t read = 0;
  /// The same two for the vector registers, taken as one.
  bool writes_vector = false;
  bool reads_vector = false;
  bool writes_memory = false;
  bool reads_memory = false;
  bool is_prefetch = false;
  bool is_atomic = false;
  /// `rep movs`, `rep stos` and the like.
  bool is_repeated = false;

  bool writes(Register candidate) const { return (written >> candidate & 1) != 0; }
  bool falls_through() const { return effect < Effect::jump; }
  bool is_direct_jump() const { return effect == Effect::branch || effect == Effect::jump; }
};

/// The instruction that `code`, which lies at `address`, starts with. Nothing if it is not valid.
std::optional<Operation> decode(std::string_view code, uint64_t address);

/// The instructions between two ELF addresses, up to the first that is not valid.
std::vector<Operation> decode_range(const ElfFile& file, uint64_t start, uint64_t end);

}  // namespace refprof::x86
