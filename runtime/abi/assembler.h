// Writes the few x86-64 instructions that are added to copies of a program's code. None changes the
// flags unless it says so.
#pragma once

#include <cstring>
#include <initializer_list>
#include <string_view>

#include "abi/shared_memory.h"

namespace refprof::native {

/// base + index * scale + displacement.
struct Address {
  Register base = kNoRegister;
  Register index = kNoRegister;
  uint8_t scale = 1;
  int32_t displacement = 0;
  /// A segment prefix, or 0.
  uint8_t segment = 0;
  bool is_32_bit = false;
};

inline constexpr uint8_t kFsPrefix = 0x64;
inline constexpr uint8_t kGsPrefix = 0x65;

/// A member of the running thread's ThreadState.
#define REFPROF_SLOT(member) \
  Address { .displacement = offsetof(ThreadState, member), .segment = kGsPrefix }

inline Address slot_of(Register own) { return {.displacement = own * 8, .segment = kGsPrefix}; }

/// Numbered as in the machine code.
enum class Arithmetic : uint8_t { add = 0, bit_and = 4, subtract = 5, compare = 7 };

/// The opcodes of short jumps.
inline constexpr int kJumpIfBelow = 0x72, kJumpIfZero = 0x74, kJumpIfNotZero = 0x75,
                     kJumpIfAbove = 0x77, kJumpIfSign = 0x78, kJumpIfNotLess = 0x7d,
                     kJumpIfNotGreater = 0x7e, kJumpAlways = 0xeb;

class Assembler {
 public:
  /// The bytes at `local` are at `remote` in the program. Writing begins at `offset` from both.
  Assembler(char* local, uint64_t remote, uint32_t offset)
      : local_(local), remote_(remote), offset_(offset) {}

  uint32_t offset() const { return offset_; }
  uint64_t address() const { return remote_ + offset_; }

  void bytes(std::initializer_list<int> list) {
    for (const int byte : list) local_[offset_++] = static_cast<char>(byte);
  }
  void bytes(std::string_view text) {
    std::memcpy(local_ + offset_, text.data(), text.size());
    offset_ += static_cast<uint32_t>(text.size());
  }
  template <typename T>
  void value(const T& it) {
    bytes({reinterpret_cast<const char*>(&it), sizeof it});
  }
  void nops(uint32_t count) {
    if (count > 0) bytes(std::string_view("\x66\x66\x66\x66\x66\x66\x66\x90", 8).substr(8 - count));
  }

  /// An instruction with a memory operand. The opcode has one or two bytes, and `reg` may extend
  /// it.
  void with_memory(bool is_wide, int opcode, int reg, const Address& memory) {
    if (memory.segment != 0) bytes({memory.segment});
    if (memory.is_32_bit) bytes({0x67});
    const int rex = (is_wide ? 8 : 0) | (reg >> 3 & 1) << 2 | (memory.index >> 3 & 1) << 1 |
                    (memory.base >> 3 & 1);
    if (rex != 0) bytes({0x40 | rex});
    if (opcode > 0xff) bytes({opcode >> 8});
    bytes({opcode});
    operand(reg, memory);
  }

  /// The ModRM byte and what follows it.
  void operand(int reg, const Address& memory) {
    const bool has_base = memory.base != kNoRegister;
    const int base = has_base ? memory.base & 7 : 5;
    const bool is_short = memory.displacement == static_cast<int8_t>(memory.displacement);
    const int mode = !has_base || (memory.displacement == 0 && base != 5) ? 0 : is_short ? 1 : 2;
    const bool has_sib = !has_base || base == 4 || memory.index != kNoRegister;
    bytes({mode << 6 | (reg & 7) << 3 | (has_sib ? 4 : base)});
    const int index = memory.index != kNoRegister ? memory.index & 7 : 4;
    if (has_sib) bytes({__builtin_ctz(memory.scale) << 6 | index << 3 | base});
    if (mode == 1) bytes({memory.displacement});
    if (mode == 2 || !has_base) value(memory.displacement);
  }

  void load(Register to, const Address& from) { with_memory(true, 0x8b, to, from); }
  void store(const Address& to, Register from) { with_memory(true, 0x89, from, to); }
  void store_32(const Address& to, uint32_t number) {
    with_memory(false, 0xc7, 0, to);
    value(number);
  }
  /// Leaves the segment out.
  void compute(Register to, Address from) {
    from.segment = 0;
    with_memory(true, 0x8d, to, from);
  }
  void move(Register to, Register from) {
    bytes({0x48 | (from >> 3) << 2 | to >> 3, 0x89, 0xc0 | (from & 7) << 3 | (to & 7)});
  }
  void constant(Register to, uint64_t number) {
    bytes({0x48 | to >> 3, 0xb8 | (to & 7)});
    value(number);
  }
  void push(Register from) {
    if (from >= kR8) bytes({0x41});
    bytes({0x50 | (from & 7)});
  }
  void pop(Register to) {
    if (to >= kR8) bytes({0x41});
    bytes({0x58 | (to & 7)});
  }
  void prefetch(const Address& line) { with_memory(false, 0x0f18, 1, line); }
  /// Changes the flags.
  void calculate(Arithmetic operation, bool is_wide, Register it, int32_t number) {
    if (is_wide || it >= kR8) bytes({0x40 | (is_wide ? 8 : 0) | it >> 3});
    bytes({0x81, 0xc0 | static_cast<int>(operation) << 3 | (it & 7)});
    value(number);
  }
  void jump_through(const Address& place) { with_memory(false, 0xff, 4, place); }
  /// The 32-bit distance to an offset, as the last part of an instruction.
  void distance_to(uint32_t target) { value(target - (offset_ + 4)); }
  void jump(uint32_t target) {
    bytes({0xe9});
    distance_to(target);
  }

  /// Begins a short forward branch, and returns what `land` needs to end it.
  uint32_t short_branch(int opcode) {
    bytes({opcode, 0});
    return offset_;
  }
  void land(uint32_t branch) { local_[branch - 1] = static_cast<char>(offset_ - branch); }

  /// Makes rcx, which holds a negated bound, 0 if the register is at or above that bound, and 255
  /// if it is below.
  void compare_into_rcx(Register it) {
    compute(kRcx, {it, kRcx});
    bytes({0x48, 0x0f, 0xc9, 0x0f, 0xb6, 0xc9});  // bswap rcx; movzx ecx, cl
  }

  static constexpr int kJumpIfRcxZero = 0xe3;

 private:
  char* local_;
  uint64_t remote_;
  uint32_t offset_;
};

}  // namespace refprof::native
