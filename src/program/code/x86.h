#pragma once

// As much of x86-64 as it takes to follow a pointer through registers and memory.

#include <cstdint>
#include <optional>
#include <string_view>

namespace refprof::x86 {

/// Numbered as in the machine code, from 0 to 15.
using Register = int;
inline constexpr Register kNone = -1, kRax = 0, kRcx = 1, kRdx = 2, kRsp = 4, kRbp = 5, kRsi = 6,
                          kRdi = 7, kRegisters = 16;

/// base + index * scale + displacement. One that is relative to the PC is made absolute.
struct Address {
  Register base = kNone;
  Register index = kNone;
  int scale = 1;
  int64_t displacement = 0;
};

/// Effects are compared: those that can leave the straight line come last, from `call` on, and
/// those that never fall through from `jump` on.
enum class Effect : uint8_t {
  other,
  padding,
  /// `reg` gets the value of `operand`: a move between registers, an addition or `lea`.
  compute,
  /// All 64 bits of `reg`, from or to `operand`.
  load,
  store,
  /// Compares all of `reg` with zero.
  test,
  call,
  branch,
  jump,
  exit,
  /// A trap, or a jump to an unknown place.
  stop
};

struct Operation {
  uint64_t start = 0;
  uint64_t end = 0;
  Effect effect = Effect::other;
  Register reg = kNone;
  std::optional<Address> operand;
  /// Of a direct call, branch or jump; else 0.
  uint64_t destination = 0;
  /// For a branch: it is taken if a test found zero, or if it did not. Else it has another reason.
  std::optional<bool> taken_if_zero;
  /// A bit for each register that it may change.
  uint16_t written = 0;

  bool writes(Register candidate) const { return (written >> candidate & 1) != 0; }
  bool falls_through() const { return effect < Effect::jump; }
};

/// The instruction that `code`, which lies at `address`, starts with. Nothing if it is not valid.
std::optional<Operation> decode(std::string_view code, uint64_t address);

}  // namespace refprof::x86
