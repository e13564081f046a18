// Goes over a loop's steps twice. Every jump has 32 bits, so the first pass finds all places.
#include "pools/prefetch/loop_copy.h"

#include <bit>
#include <optional>

#include "pools/prefetch/frame_notes.h"
#include "pools/prefetch/governor.h"
#include "pools/prefetch/thread_loops.h"

namespace refprof::prefetch {
namespace {

using namespace native;
using Kind = LoopStep::Kind;

/// No step takes more, in all versions together.
constexpr size_t kCodeBytesPerStep = 256;
constexpr size_t kNoteBytesPerStep = 512;
constexpr size_t kPageBytes = 4096;
constexpr uint32_t kLineBytes = 64;
constexpr std::array kVersions{Version::plain, Version::hooked, Version::counted};

/// The offsets that belong to a step, and the slot of a stream.
struct Marks {
  /// By Version.
  std::array<uint32_t, kVersions.size()> start;
  /// These two are in the hooked version. A hook ends before it restores its registers.
  uint32_t end;
  uint32_t stub;
  uint32_t stream_slot;
};

constinit std::array<Marks, kMaxLoopSteps> marks{};
constinit std::array<Entry, kMaxLoopSteps> entries{};

struct Jump {
  /// In its short form.
  int opcode;
  uint64_t target;
};

std::optional<Jump> as_jump(const LoopStep& step) {
  const auto byte = [&](size_t at) { return static_cast<uint8_t>(step.code[at]); };
  const uint64_t next = step.address + step.length;
  if (step.length == 2 && (byte(0) >> 4 == 7 || byte(0) == kJumpAlways)) {
    return Jump{byte(0), next + static_cast<int8_t>(byte(1))};
  }
  const bool is_branch = step.length == 6 && byte(0) == 0x0f && byte(1) >> 4 == 8;
  if (!is_branch && (step.length != 5 || byte(0) != 0xe9)) return std::nullopt;
  int32_t distance = 0;
  std::memcpy(&distance, &step.code[step.length - sizeof distance], sizeof distance);
  return Jump{is_branch ? byte(1) - 0x10 : kJumpAlways, next + distance};
}

size_t code_bytes_for(std::span<const LoopStep> steps) {
  return (steps.size() + 2) * kCodeBytesPerStep;
}

const LoopStep& copy_from(std::span<const LoopStep> steps, size_t index) {
  return *std::ranges::find(steps.subspan(index), Kind::copy, &LoopStep::kind);
}

class LoopWriter {
 public:
  LoopWriter(std::span<const LoopStep> steps, uint32_t slot, uint64_t load_bias, char* room)
      : steps_(steps),
        slot_(slot),
        bias_(load_bias),
        room_(reinterpret_cast<uint64_t>(room)),
        out_(room, room_, 0),
        notes_(room + code_bytes_for(steps), room_, code_bytes_for(steps)) {}

  std::span<const Entry> write() {
    out_.value(std::array{&on_count, &on_full_batch});
    for (const Version version : kVersions) write_version(version);
    size_t entry_count = 0;
    int32_t hook_depth = 0;
    for (size_t index = 0; index < steps_.size(); ++index) {
      const LoopStep& step = steps_[index];
      if (step.kind == Kind::hook) hook_depth = depth_of(step), hook_ = index;
      if (step.kind == Kind::copy || step.kind == Kind::add || step.kind == Kind::hook) continue;
      marks[index].stub = out_.offset();
      stand_for(index);
      if (step.kind == Kind::count) write_count_stub(index);
      if (step.kind == Kind::stream) write_stream_stub(index, hook_depth);
      if (step.kind != Kind::enter) continue;
      entries[entry_count++] = {bias_ + copy_from(steps_, index).address, out_.address()};
      write_entry(index);
    }
    notes_.finish();
    return {entries.data(), entry_count};
  }

 private:
  static constexpr uint32_t kOnCountAt = 0;
  static constexpr uint32_t kOnFullBatchAt = 8;

  static int32_t depth_of(const LoopStep& hook) {
    return hook.saved == 0 ? 0 : kRedZoneBytes + 8 * std::popcount(hook.saved);
  }
  static uint32_t& start_of(size_t index, Version version) {
    return marks[index].start[static_cast<size_t>(version)];
  }
  static Address in_thread(int32_t offset) {
    return {.displacement = offset, .segment = kFsPrefix};
  }

  void stand_for(size_t index) {
    notes_.stands_for(out_.address(), bias_ + copy_from(steps_, index).address);
  }
  /// To an offset in the room, which may be far outside it.
  void jump(int opcode, uint64_t offset) {
    if (opcode == kJumpAlways) return out_.jump(static_cast<uint32_t>(offset));
    out_.bytes({0x0f, opcode + 0x10});
    out_.distance_to(static_cast<uint32_t>(offset));
  }
  /// The first of the steps for that instruction, or the instruction in the program.
  uint64_t offset_for(uint64_t address, Version version) const {
    size_t first = 0;
    for (size_t index = 0; index < steps_.size(); ++index) {
      if (steps_[index].kind != Kind::copy) continue;
      if (steps_[index].address == address) return start_of(first, version);
      first = index + 1;
    }
    return bias_ + address - room_;
  }
  void change_counter(Arithmetic operation, size_t member, int amount = 1) {
    out_.with_memory(false, 0x83, static_cast<int>(operation),
                     in_thread(offset_of_counters(slot_) + static_cast<int32_t>(member)));
    out_.bytes({amount});
  }
  void move_stack(int32_t bytes) {
    out_.compute(kRsp, {.base = kRsp, .displacement = bytes});
    note_depth(depth_ - bytes);
  }
  void note_depth(int32_t depth) { notes_.stack_is_lower(out_.address(), depth_ = depth); }

  void write_version(Version version) {
    while (out_.offset() % kLineBytes != 0) out_.bytes({0xcc});
    for (size_t index = 0; index < steps_.size(); ++index) {
      const LoopStep& step = steps_[index];
      if (step.kind != Kind::add && step.kind != Kind::stream) end_hook();
      start_of(index, version) = out_.offset();
      if (index == 0 || steps_[index - 1].kind == Kind::copy) stand_for(index);
      if (step.kind == Kind::copy) {
        write_copy(index, version);
      } else if (step.kind == Kind::count && version != Version::plain) {
        change_counter(Arithmetic::subtract, offsetof(LoopCounters, visits));
        jump(kJumpIfSign, marks[index].stub);
      } else if (version == Version::hooked) {
        if (step.kind == Kind::hook) begin_hook(index);
        if (step.kind == Kind::add) write_added(step);
        if (step.kind == Kind::stream) write_stream(index);
      }
    }
  }

  void write_instruction(LoopStep step) {
    if (step.relative_at != 0) {
      uint32_t distance = 0;
      std::memcpy(&distance, &step.code[step.relative_at], sizeof distance);
      distance += static_cast<uint32_t>(bias_ + step.address - out_.address());
      std::memcpy(&step.code[step.relative_at], &distance, sizeof distance);
    }
    out_.bytes(step.bytes());
  }

  void write_copy(size_t index, Version version) {
    const LoopStep& step = steps_[index];
    const std::optional<Jump> leap = as_jump(step);
    if (leap) {
      jump(leap->opcode, offset_for(leap->target, version));
    } else {
      write_instruction(step);
    }
    const uint64_t next = step.address + step.length;
    if ((leap && leap->opcode == kJumpAlways) ||
        (index + 1 < steps_.size() && copy_from(steps_, index + 1).address == next)) {
      return;
    }
    notes_.stands_for(out_.address(), bias_ + next);
    jump(kJumpAlways, bias_ + next - room_);
  }

  void begin_hook(size_t index) {
    hook_ = index;
    if (steps_[index].saved != 0) move_stack(-kRedZoneBytes);
    for (uint8_t number = 0; number < kNoRegister; ++number) {
      if ((steps_[index].saved >> number & 1) == 0) continue;
      out_.push(Register{number});
      note_depth(depth_ + 8);
      notes_.is_saved(Register{number}, depth_);
    }
  }

  void end_hook() {
    if (!hook_) return;
    marks[*hook_].end = out_.offset();
    for (uint8_t number = kNoRegister; number-- > 0;) {
      if ((steps_[*hook_].saved >> number & 1) == 0) continue;
      out_.pop(Register{number});
      note_depth(depth_ - 8);
      notes_.is_restored(Register{number});
    }
    if (depth_ != 0) move_stack(kRedZoneBytes);
    hook_.reset();
  }

  void write_added(const LoopStep& step) {
    const std::optional<Jump> leap = as_jump(step);
    leap ? jump(leap->opcode, marks[*hook_].end) : write_instruction(step);
  }

  void write_stream(size_t index) {
    const LoopStep& step = steps_[index];
    const Register scratch{step.scratch};
    const Address cursor = in_thread(offset_of_cursor(marks[index].stream_slot));
    constexpr auto kVisitBytes = static_cast<int32_t>(sizeof(Visit));
    out_.load(scratch, cursor);
    if (scratch >= kR8) out_.bytes({0x41});
    out_.bytes({0xf7, 0xc0 | (scratch & 7)});  // test
    out_.value(kCursorBit);
    jump(kJumpIfZero, marks[index].stub);
    out_.store({.base = scratch}, Register{step.source});
    out_.compute(scratch, {.base = scratch, .displacement = kVisitBytes});
    out_.store(cursor, scratch);
    out_.load(scratch,
              {.base = scratch, .displacement = int32_t{offsetof(Visit, ahead)} - kVisitBytes});
    for (const int32_t offset : std::span(step.offsets).first(step.offset_count)) {
      out_.prefetch({.base = scratch, .displacement = offset});
    }
    marks[index].end = out_.offset();
  }

  /// A signal handler that runs the loop in between can only make it take another version.
  void write_entry(size_t index) {
    const auto go = [&](int opcode, Version version) {
      jump(opcode, offset_for(copy_from(steps_, index).address, version));
    };
    change_counter(Arithmetic::subtract, offsetof(LoopCounters, rest));
    go(kJumpIfNotLess, Version::plain);
    change_counter(Arithmetic::compare, offsetof(LoopCounters, rest), -1);
    go(kJumpIfNotZero, Version::hooked);
    change_counter(Arithmetic::add, offsetof(LoopCounters, rest));
    go(kJumpAlways, Version::counted);
  }

  void call_routine(uint32_t pointer_at, uint32_t slot) {
    move_stack(-kRedZoneBytes);
    out_.bytes({0x6a, static_cast<int>(slot)});  // push
    note_depth(depth_ + 8);
    out_.bytes({0xff, 0x15});  // call
    out_.distance_to(pointer_at);
    move_stack(kRedZoneBytes + 8);
  }

  void write_count_stub(size_t index) {
    call_routine(kOnCountAt, slot_);
    jump(kJumpIfBelow, start_of(index + 1, Version::counted));
    jump(kJumpIfZero, start_of(index + 1, Version::hooked));
    jump(kJumpAlways, start_of(index + 1, Version::plain));
  }

  void write_stream_stub(size_t index, int32_t hook_depth) {
    const auto for_each_saved = [&](auto note) {
      int32_t below = kRedZoneBytes;
      for (uint8_t number = 0; number < kNoRegister; ++number) {
        if ((steps_[*hook_].saved >> number & 1) != 0) note(Register{number}, below += 8);
      }
    };
    note_depth(hook_depth);
    for_each_saved([&](Register it, int32_t below) { notes_.is_saved(it, below); });
    call_routine(kOnFullBatchAt, marks[index].stream_slot);
    jump(kJumpIfZero, start_of(index, Version::hooked));
    jump(kJumpAlways, marks[index].end);
    note_depth(0);
    for_each_saved([&](Register it, int32_t /*below*/) { notes_.is_restored(it); });
  }

  std::span<const LoopStep> steps_;
  uint32_t slot_;
  uint64_t bias_;
  uint64_t room_;
  Assembler out_;
  FrameNotes notes_;
  /// How far the stack pointer lies below the program's.
  int32_t depth_ = 0;
  /// The index of the hook that is being written.
  std::optional<size_t> hook_;
};

}  // namespace

bool has_whole_entries(std::span<const LoopStep> steps) {
  uint64_t replaced_to = 0;
  uint64_t copied_to = 0;
  for (size_t index = 0; index < steps.size(); ++index) {
    const LoopStep& step = steps[index];
    if (step.kind == Kind::enter) {
      if (copied_to < replaced_to) return false;
      copied_to = copy_from(steps, index).address;
      replaced_to = copied_to + kEntryJumpBytes;
    } else if (step.kind == Kind::copy) {
      if (copied_to < replaced_to && step.address != copied_to) return false;
      copied_to = step.address + step.length;
    }
  }
  return copied_to >= replaced_to;
}

size_t room_for(std::span<const LoopStep> steps) {
  const size_t bytes = code_bytes_for(steps) + (steps.size() + 1) * kNoteBytesPerStep;
  return (bytes + kPageBytes - 1) / kPageBytes * kPageBytes;
}

LoopCopy copy_loop(std::span<const LoopStep> steps, uint32_t slot, uint64_t load_bias, char* room) {
  uint32_t streams = 0;
  for (size_t index = 0; index < steps.size(); ++index) {
    if (steps[index].kind != Kind::stream) continue;
    marks[index].stream_slot = add_stream(slot, streams++, steps[index].distance);
  }
  LoopWriter(steps, slot, load_bias, room).write();
  return {room + code_bytes_for(steps), LoopWriter(steps, slot, load_bias, room).write()};
}

}  // namespace refprof::prefetch
