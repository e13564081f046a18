// The memory that the native recorder shares between a program, its supervisor and the reader.
//
// It is one file: the code, which the program can only run; the Shared block; an area for each
// thread, which is mapped when it is first needed; and the supervisor's log, which the program does
// not map. A thread's %gs points to its area, which begins with its ThreadState.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "abi/allocator_names.h"
#include "abi/log_records.h"
#include "abi/ring_format.h"
#include "abi/unwinding.h"

namespace refprof::native {

/// In the order of their encoding.
enum Register : uint8_t {
  kRax,
  kRcx,
  kRdx,
  kRbx,
  kRsp,
  kRbp,
  kRsi,
  kRdi,
  kR8,
  kR9,
  kR10,
  kR11,
  kR12,
  kR13,
  kR14,
  kR15,
  kNoRegister
};

/// The code is copied twice: for the program's own work, and for the inside of its allocator.
enum Variant : uint8_t { kInProgram, kInAllocator, kVariantCount };

/// Names a fragment of the copy.
struct FragmentKey {
  uint64_t pc;
  uint8_t variant;
  /// It leaves out the hook that is at `pc`.
  bool is_past_hook;
};

inline uint64_t bits_of(FragmentKey key) {
  return key.pc | uint64_t{key.variant} << 56 | uint64_t{key.is_past_hook} << 57;
}
inline FragmentKey key_of(uint64_t bits) {
  return {bits & ((uint64_t{1} << 47) - 1), static_cast<uint8_t>(bits >> 56 & 1),
          (bits >> 57 & 1) != 0};
}

/// What a thread asks of the supervisor, with the arguments in brackets.
enum class Request : uint32_t {
  /// (FragmentKey) returns the fragment.
  translate,
  /// (FragmentKey) the same, for a target that an indirect branch did not find.
  translate_target,
  /// (FragmentKey) the same, for code that has changed.
  translate_again,
  /// (pc) returns the stub at which a thread with the program's own registers enters the copy.
  entry,
  /// (pc) returns the index of its FrameRule.
  frame_rule,
  /// (start, bytes, whether it may hold new code) a mapping has changed.
  remapped,
  /// (what was last mapped, or 0) sets Shared::native_running and returns 0, or returns an address
  /// at which to map kDetourBytes before asking again.
  allow_native,
  end_burst,
  /// Other threads must come into the copy.
  start_region,
  /// (Obstacle)
  give_up,
};

inline constexpr uint64_t kDetourBytes = 64 << 10;

enum class Obstacle : uint8_t {
  none,
  uses_gs,
  uses_ptrace,
  uses_rseq,
  too_much_code,
  uses_seccomp
};

/// A call of an allocator that has not returned.
struct AllocatorCall {
  AllocatorFunction function;
  /// 0 if there is no call.
  uint64_t stack_pointer;
  uint64_t return_address;
  uint64_t old_block;
  uint64_t result_place;
  uint64_t size_bytes;
  /// The heap of mimalloc that it allocates in, and the one that the thread has chosen; else 0.
  uint64_t heap;
  uint64_t default_heap;
  uint64_t call_stack;
  std::array<uint64_t, kHintCount> hints;
};

/// An earlier unwinding. It holds again if the same return addresses are in the same stack slots,
/// and checking that is many times cheaper.
struct Unwinding {
  uint64_t hash;
  uint64_t depth;
  std::array<uint64_t, kMaxContextCalls> calls;
  std::array<uint32_t, kMaxContextCalls> stack_offsets;
};

/// Those with one stack pointer and return address share a set, as the callers may differ.
struct UnwindingSet {
  static constexpr size_t kWays = 7;
  /// Made of the innermost frame and the module epoch.
  std::array<uint64_t, kWays> keys;
  uint64_t next_victim;
  std::array<Unwinding, kWays> ways;
};

/// One writer adds records to a ring of words, and the reader takes them.
struct LogPositions {
  alignas(64) std::atomic<uint64_t> written_words;
  alignas(64) std::atomic<uint64_t> read_words;
  /// Counts the bytes of all laps of the ring of accesses.
  std::atomic<uint64_t> read_access_bytes;
};

struct Shared;

struct ThreadState {
  /// In the copy, r10 is scratch and r11 is the cursor, so the program's own are always here. The
  /// others are here while the agent runs.
  std::array<uint64_t, kNoRegister> registers;
  /// Where the next access goes, whenever that is not in r11.
  uint64_t cursor;
  /// The agent's stack, the state's own address, and where the agent jumps at its end.
  uint64_t agent_stack;
  uint64_t self;
  uint64_t exit;
  /// Where `exit` leads, and the address in the program that is to be looked up or left to.
  uint64_t resume;
  uint64_t target;
  /// The copy calls the agent once the cursor reaches this. It also has it negated.
  uint64_t limit;
  uint64_t minus_limit;
  /// The copy calls the agent at an indirect branch with the stack pointer at or above this.
  uint64_t minus_watched;
  /// A register that the copy needs for a moment.
  uint64_t borrowed;
  uint64_t fs_base;
  /// What an instruction with many accesses had before it ran.
  std::array<uint64_t, 2> string_starts;
  alignas(64) std::array<uint8_t, 64> indices;
  std::array<uint8_t, 32> mask;

  /// 0 in the state that is lent to threads and children that are not recorded.
  uint32_t slot;
  /// If not, the cursor is in `discarded`.
  std::atomic<bool> is_recording;
  /// It has left the copy at code that could not be copied.
  bool has_escaped;
  Shared* shared;
  /// What the program has blocked, while the supervisor makes `exit` trap.
  uint64_t blocked_signals;
  uint64_t system_call;
  uint64_t last_stack_move;
  /// The outermost call of the function of --inside, or 0.
  uint64_t inside_stack_pointer;
  uint64_t inside_return_address;
  AllocatorCall call;

  /// The offset in the ring up to which accesses have been announced, and the bytes of past laps.
  uint64_t announced;
  uint64_t lap_bytes;
  /// Where the current step of accesses began, and when; the time is 0 if it was disturbed.
  uint64_t step_start;
  uint64_t step_start_ticks;
  uint64_t unsampled_accesses;

  alignas(64) Request request;
  std::array<uint64_t, 3> arguments;
  uint64_t answer;
  enum : uint32_t { kAnswered, kAsking, kSleeping };
  std::atomic<uint32_t> asking;

  /// Pages of stacks that could be read when they were last tried.
  std::array<uint64_t, 64> readable_pages;

  LogPositions positions;
  /// Hashes of call stacks that the reader has been given.
  alignas(4096) std::array<uint64_t, 8192> known_stacks;
  std::array<UnwindingSet, 256> unwindings;
  std::array<char, 32 << 10> discarded;
  std::array<char, 64 << 10> stack;
};

/// The copy calls the agent after about this many.
inline constexpr uint64_t kStepAccesses = 8192;
/// The copy may add this much between two looks at the limit.
inline constexpr uint64_t kAccessSlackBytes = 16 << 10;
inline constexpr uint32_t kMaxSlots = 4096;

enum class NativeRunning : uint32_t { unprepared, allowed, impossible };

struct RecordingChoices {
  bool keeps_stack;
  bool keeps_values;
  bool keeps_registers;
  bool obeys_annotations;
  bool has_inside;
};

/// The addresses in the program of fixed stubs. The first two kinds take ThreadState::target.
struct Stubs {
  std::array<uint64_t, kVariantCount> look_up;
  uint64_t leave;
  /// What ThreadState::exit is normally.
  uint64_t plain_exit;
};

struct Shared {
  /// The kernel sets kSupervisorDied here when the supervisor ends, however it does.
  std::atomic<uint32_t> supervisor;
  static constexpr uint32_t kSupervisorDied = 0x40000000;
  RecordingChoices choices;
  Stubs stubs;
  /// Slots below this have been used. Slot 0 is no thread's.
  std::atomic<uint32_t> slot_count;
  std::atomic<NativeRunning> native_running;
  /// Changes when a module goes, so that equal return addresses make a new call stack.
  std::atomic<uint64_t> module_epoch;
  std::atomic<bool> is_started;
  std::atomic<bool> is_paused;
  /// The supervisor is letting the program go, so nothing may wait for the reader.
  std::atomic<bool> is_ending;

  /// The reader writes these. A percent of 100 or more means no pauses.
  std::atomic<uint64_t> burst_accesses;
  std::atomic<double> burst_percent;
  std::atomic<bool> has_bursts;
  std::atomic<bool> reader_wants_end;

  /// After this is set, no log grows. The rest of this group is then final.
  std::atomic<bool> has_ended;
  /// A set of RingFlag.
  std::atomic<uint64_t> flags;
  int32_t wait_status;
  Obstacle obstacle;

  /// Orders the records of all logs: see RecordHeader.
  alignas(64) std::atomic<uint64_t> tickets;

  alignas(64) std::atomic<uint64_t> accesses_in_burst;
  /// The clock ticks that 1,024 accesses took, in the latest steps of this burst.
  std::atomic<uint32_t> step_count;
  std::array<uint32_t, 256> step_ticks;

  /// Futexes, which are 1 while their owner sleeps.
  alignas(64) std::atomic<uint32_t> reader_sleeps;
  std::atomic<uint32_t> supervisor_sleeps;
  /// A bit for each slot that has a request.
  std::array<std::atomic<uint64_t>, kMaxSlots / 64> requests;

  FrameRules frame_rules;

  bool has_lost_supervisor() const { return (supervisor & kSupervisorDied) != 0; }
  bool wants_recorded(const ThreadState& thread) const {
    return is_started && !is_paused && !is_ending &&
           (!choices.has_inside || thread.inside_stack_pointer != 0);
  }
};

// Offsets in the file.
inline constexpr uint64_t kAgentOffset = 0;
inline constexpr uint64_t kCodeBytes = uint64_t{512} << 20;
inline constexpr uint64_t kSharedOffset = kCodeBytes;
inline constexpr uint64_t kSharedBytes = 4 << 20;
static_assert(sizeof(Shared) <= kSharedBytes);

/// A thread's state, its log, and its ring of accesses.
struct Area {
  static constexpr uint64_t kStateBytes = 512 << 10;
  uint64_t offset;
  uint64_t log_words;
  uint64_t access_bytes;

  constexpr uint64_t log_offset() const { return offset + kStateBytes; }
  constexpr uint64_t accesses_offset() const { return log_offset() + log_words * 8; }
  constexpr uint64_t end() const { return accesses_offset() + access_bytes; }
};
static_assert(sizeof(ThreadState) <= Area::kStateBytes);

/// The first threads get room for a whole burst, so that they need not wait for the reader.
constexpr Area area_of(uint32_t slot) {
  constexpr uint32_t kLargeSlots = 4;
  constexpr Area kFirst{kSharedOffset + kSharedBytes, 0, 0};
  constexpr Area kLarge{0, 1 << 19, 16 << 20};
  constexpr Area kSmall{0, 1 << 15, 2 << 20};
  if (slot == 0) return kFirst;
  Area area = slot <= kLargeSlots ? kLarge : kSmall;
  const uint32_t large = slot <= kLargeSlots ? slot - 1 : kLargeSlots;
  area.offset = kFirst.end() + large * kLarge.end() + (slot - 1 - large) * kSmall.end();
  return area;
}

/// It is so large that the supervisor never waits. The reader frees what it has read.
inline constexpr Area kSupervisorArea{area_of(kMaxSlots).offset, uint64_t{1} << 28, 0};
inline constexpr uint64_t kFileBytes = kSupervisorArea.end();

}  // namespace refprof::native
