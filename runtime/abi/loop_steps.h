// A patched loop as a plan describes it: the program's instructions, and what is added before them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace refprof {

inline constexpr size_t kMaxPlanLoops = 8192;
inline constexpr size_t kMaxLoopSteps = 1024;
inline constexpr size_t kMaxStreamOffsets = 6;
inline constexpr uint32_t kMaxStreamDistance = 128;
/// The jump that leads from the program into a loop's copy.
inline constexpr uint32_t kEntryJumpBytes = 5;
/// A function may keep data this far below its stack pointer.
inline constexpr int32_t kRedZoneBytes = 128;

/// In the order of their encoding.
inline constexpr std::array<std::string_view, 16> kRegisterNames{
    "rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
    "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};

/// Every step but `copy` stands before the next `copy`, and may change the flags.
struct LoopStep {
  enum class Kind : uint8_t {
    /// One of the program's instructions.
    copy,
    /// The program jumps into the copy here.
    enter,
    /// The loop's progress is counted here.
    count,
    /// Begins the `add` and `stream` steps that run only while the loop prefetches.
    hook,
    /// An instruction of the hook. A jump leads to the hook's end.
    add,
    /// Notes an address, and prefetches the one that followed it last time.
    stream
  };
  static constexpr std::array<std::string_view, 6> kNames{"copy", "enter", "count",
                                                          "hook", "add",   "stream"};

  Kind kind = Kind::copy;

  /// For `copy` and `add`: the ELF address that the instruction was written for.
  uint64_t address = 0;
  std::array<char, 15> code{};
  uint8_t length = 0;
  /// Where in `code` an operand's 32-bit distance from the instruction lies, or 0.
  uint8_t relative_at = 0;

  /// For `hook`: a bit for each register that is pushed, below the red zone.
  uint16_t saved = 0;

  /// For `stream`: the register with the address, and one that it may change.
  uint8_t source = 0;
  uint8_t scratch = 0;
  /// In visits.
  uint32_t distance = 0;
  /// From the address to each line that is prefetched.
  std::array<int32_t, kMaxStreamOffsets> offsets{};
  uint8_t offset_count = 0;

  std::string_view bytes() const { return {code.data(), length}; }
  bool operator==(const LoopStep&) const = default;
};

}  // namespace refprof
