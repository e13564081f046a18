// Writes the unwind information for the copy of a loop. Each place in the copy is described as a
// signal frame that returns to the program's own instruction, so the program's tables do the rest.
#pragma once

#include "abi/assembler.h"
#include "abi/loop_steps.h"

namespace refprof::prefetch {

/// An .eh_frame_hdr without a table, and an .eh_frame with one function. The frame's address is
/// taken to lie one word below the program's stack pointer, as an unwinder tells frames apart by
/// it.
class FrameNotes {
 public:
  /// The function spans the code from `start` on.
  FrameNotes(char* room, uint64_t start, uint64_t size_bytes)
      : room_(room), out_(room, 0, 0), described_(start) {
    out_.bytes({1, kRelative32, kOmitted, kOmitted, 4, 0, 0, 0});
    const uint32_t common = begin_record(0);
    out_.bytes({1, 'z', 'S', 0, 1, kMinusEight, kReturnColumn, 0});
    out_.bytes({kDefineFrame, kRspColumn, 1, kValueAtOffset, kRspColumn, kMinusOne});
    end_record(common);
    function_ = begin_record(out_.offset() + 4 - common);
    out_.value(start);
    out_.value(size_bytes);
    out_.bytes({0});
  }

  /// From this place in the copy on, the program is at that instruction.
  void stands_for(uint64_t place, uint64_t instruction) {
    advance_to(place);
    out_.bytes({kValueOfExpression, kReturnColumn, 9, kConstant});
    out_.value(instruction);
  }
  /// From this place on, the stack pointer lies so far below the program's.
  void stack_is_lower(uint64_t place, int32_t bytes) {
    advance_to(place);
    out_.bytes({kFrameOffset, (1 - bytes / 8) & 0x7f});
  }
  /// These two speak of the latest place.
  void is_saved(native::Register it, int32_t bytes_below) {
    out_.bytes({kSavedAt | column_of(it), bytes_below / 8 - 1});
  }
  void is_restored(native::Register it) { out_.bytes({kRestored | column_of(it)}); }

  /// The zeros after it end the section.
  void finish() { end_record(function_); }

 private:
  // DWARF's numbers. Each operand here fits one byte of LEB128.
  static constexpr int kRelative32 = 0x1b, kOmitted = 0xff, kMinusEight = 0x78, kMinusOne = 0x7f;
  static constexpr int kRspColumn = 7, kReturnColumn = 16;
  static constexpr int kAdvance = 0x04, kDefineFrame = 0x12, kFrameOffset = 0x13;
  static constexpr int kValueAtOffset = 0x15, kValueOfExpression = 0x16, kConstant = 0x0e;
  static constexpr int kSavedAt = 0x80, kRestored = 0xc0;

  static int column_of(native::Register it) {
    return it < native::kR8 ? std::array{0, 2, 1, 3, 7, 6, 4, 5}[it] : it;
  }
  uint32_t begin_record(uint32_t id) {
    out_.value(std::array<uint32_t, 2>{0, id});
    return out_.offset() - 8;
  }
  void end_record(uint32_t start) {
    while (out_.offset() % 8 != 0) out_.bytes({0});
    native::Assembler(room_, 0, start).value(out_.offset() - start - 4);
  }
  void advance_to(uint64_t place) {
    out_.bytes({kAdvance});
    out_.value(static_cast<uint32_t>(place - described_));
    described_ = place;
  }

  char* room_;
  native::Assembler out_;
  uint64_t described_;
  uint32_t function_ = 0;
};

}  // namespace refprof::prefetch
