// What a trace holds, whether it comes from a running program or from a file. Accesses are by far
// the most frequent, so they travel as spans of small records; everything else is an Event. Both
// reach the sink in program order. All addresses here are run-time addresses.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "base/error.h"
#include "base/process.h"

namespace refprof {

/// One execution of an access point.
struct __attribute__((packed, aligned(4))) Access {
  uint32_t point;
  uint64_t address;
};
static_assert(sizeof(Access) == 12);

/// The first event of a trace.
struct RunStart {
  std::vector<std::string> command;
  /// Nothing was left out at the source: stack and allocator accesses are all present.
  bool unfiltered = false;
  /// It has access points of the kind `value`.
  bool has_values = false;
  /// As `--recorder` names it; empty if the trace does not say.
  std::string recorder;
  bool operator==(const RunStart&) const = default;
};

enum class AccessKind : uint8_t {
  load,
  store,
  /// No access: its address is the pointer into mapped memory that the load just before it gave.
  value,
  /// A prefetch instruction. It is no reference, and its address need not be mapped.
  prefetch
};

/// Defines the next access point; they are numbered from 0, and defined before use. One
/// instruction may have many points. A read-modify-write is a load, then a store.
struct AccessPoint {
  /// 0 if the trace does not say.
  uint64_t pc = 0;
  uint32_t size_bytes = 0;
  AccessKind kind = AccessKind::load;
  /// The address is the stack pointer plus a constant. Only unfiltered traces have such points.
  bool stack_relative = false;
  bool operator==(const AccessPoint&) const = default;
};

inline constexpr uint64_t kMaxAccessBytes = 1 << 16;

// These errors are out of line, as their callers are hot.
[[noreturn, gnu::cold]] inline void refuse_size(uint64_t size_bytes) {
  fail("an access has {} bytes, and the limit is {}", size_bytes, kMaxAccessBytes);
}

[[noreturn, gnu::cold]] inline void refuse_point(uint32_t point) {
  fail("an access names access point {}, which is not defined", point);
}

/// Defines the next call stack; they are numbered from 0, and defined before use.
struct CallStack {
  /// An address inside each call instruction, starting with the call of the allocator.
  std::vector<uint64_t> calls;
  /// How far above the first return address each lay, when the stack was first seen. May be empty.
  std::vector<uint64_t> stack_offsets;
  bool operator==(const CallStack&) const = default;
};

/// What follows belongs to this thread. Threads are numbered from 0 in order of appearance, and a
/// number is never reused. A trace starts in thread 0.
struct ThreadSwitch {
  uint32_t thread = 0;
  bool operator==(const ThreadSwitch&) const = default;
};

/// A new heap block. `realloc` is a Free, then an Allocation.
struct Allocation {
  uint64_t start = 0;
  uint64_t size_bytes = 0;
  uint32_t call_stack = 0;
  /// If they were asked for: the registers and stack words of pools::kHintNames, at the call.
  /// Each is an address in mapped memory, 0, or a token that is equal for equal words.
  std::vector<uint64_t> hints;
  /// The program's own pool said so. `call_stack` then starts at that annotation.
  bool in_pool = false;
  /// The parent allocated it, before the fork.
  bool inherited = false;
  /// If the pools are known, a number from 1 for each. Objects of two pools may begin at one place.
  uint32_t pool = 0;
  /// If not 0, the start of the pool's object that has changed into this one. The objects inside
  /// that one stay.
  uint64_t replaces = 0;
  /// It is from a call such as `mallocx`, which a preloaded allocator is not given.
  bool by_private_call = false;
  bool operator==(const Allocation&) const = default;
};

/// May name an address that no Allocation gave.
struct Free {
  uint64_t start = 0;
  bool in_pool = false;
  uint32_t pool = 0;
  /// If not, the blocks inside the block end too.
  bool keeps_inner = false;
  bool operator==(const Free&) const = default;
};

/// The current thread enters or leaves the allocator. Only unfiltered traces have these.
struct AllocatorCall {
  bool inside = false;
  bool operator==(const AllocatorCall&) const = default;
};

/// The stack of a thread, coroutine or signal handler, which may lie inside a heap block.
struct StackBegin {
  uint64_t start = 0;
  uint64_t size_bytes = 0;
  bool operator==(const StackBegin&) const = default;
};

struct StackEnd {
  uint64_t start = 0;
  bool operator==(const StackEnd&) const = default;
};

/// An ELF file was mapped. It comes before any access point or call stack in it.
struct ModuleLoad {
  std::string path;
  /// The build-id in hex, else a hash of the file.
  std::string identity;
  /// The span of all its segments, .bss included.
  uint64_t start = 0;
  uint64_t size_bytes = 0;
  /// Run-time address minus ELF virtual address.
  uint64_t bias = 0;
  /// The size of the file, or 0 if unknown. Stripping changes it, and not the identity.
  uint64_t file_bytes = 0;
  bool operator==(const ModuleLoad&) const = default;
};

struct ModuleUnload {
  uint64_t start = 0;
  bool operator==(const ModuleUnload&) const = default;
};

/// Accesses were left out here, so no stream may run across.
struct Gap {
  /// An estimate of the accesses that ran between two bursts. It is 0 at the edge of a region.
  uint64_t skipped_accesses = 0;
  bool operator==(const Gap&) const = default;
};

/// Where some thread was at one moment. It stands either for time or for accesses.
struct Sample {
  /// The instruction, and then an address inside each call that led to it.
  std::vector<uint64_t> calls;
  /// CPU time in which the program ran natively.
  uint64_t cpu_ns = 0;
  /// Accesses that were recorded.
  uint64_t accesses = 0;
  bool operator==(const Sample&) const = default;
};

using Event =
    std::variant<RunStart, AccessPoint, CallStack, ThreadSwitch, Allocation, Free, AllocatorCall,
                 StackBegin, StackEnd, ModuleLoad, ModuleUnload, Gap, Sample>;

/// A source file as it was when its program was recorded.
struct SourceStamp {
  std::string path;
  /// Of its bytes.
  uint64_t hash = 0;
  bool operator==(const SourceStamp&) const = default;
};
/// Its stored form, in traces and in profiles.
inline auto fields(SourceStamp& it) { return std::tie(it.path, it.hash); }

/// How a trace ended.
struct TraceEnd {
  /// References were lost.
  bool truncated = false;
  ExitStatus status;
  /// Sentences for the user about what the trace lacks, and why.
  std::vector<std::string> warnings;
  /// The source files of the code that ran; empty if they were not looked at.
  std::vector<SourceStamp> sources;
  /// If it started other processes and exited with 128 + N, as a shell does when signal N has
  /// killed its program, this is N.
  int child_signal = 0;
  bool has_sanitizer = false;
  /// The start and end of each mapping that was seen on huge pages, if that was asked for and the
  /// source can tell. A trace file does not keep them.
  std::optional<std::vector<std::pair<uint64_t, uint64_t>>> huge_pages;
  bool operator==(const TraceEnd&) const = default;
};

/// The share of a run's accesses that a sink wants, and how many at a stretch.
struct BurstPlan {
  double percent = 100;
  uint64_t accesses = 1'000'000;
};

/// Receives a trace. Sources need not check that point, call stack and thread numbers are defined:
/// a sink that indexes by them does.
class EventSink {
 public:
  virtual ~EventSink() = default;
  virtual void on_accesses(std::span<const Access> accesses) = 0;
  virtual void on_event(const Event& event) = 0;
  /// If not, the source may leave out the accesses of access points of the kind `value`.
  virtual bool needs_values() const { return true; }
  /// A source that `can_pause` asks this again and again, and follows it a little later. It ends
  /// each pause with a Gap, and gives all other events during pauses too.
  virtual BurstPlan bursts() const { return {}; }
  /// Once this is true the source may stop delivering. A live program still runs to its end.
  virtual bool satisfied() const { return false; }
};

}  // namespace refprof
