// The messages between refprof and the native recorder's supervisor. They pass over a socket, which
// the supervisor has as descriptor 3. Once refprof closes it, the supervisor lets all processes go.
#pragma once

#include <sys/types.h>

#include "abi/shared_memory.h"

namespace refprof::native {

inline constexpr int kSupervisorSocket = 3;
inline constexpr size_t kMaxNoticeText = 64 << 10;

/// The one message to the supervisor.
struct Order {
  pid_t process;
  /// If not, the process waits to be traced, and is recorded from its next exec.
  bool attaches;
  bool follows_children;
  RecordingChoices choices;
  /// 0 for no limit.
  uint64_t duration_ms;
  /// By RegionRole; each ends with a null character.
  std::array<std::array<char, 4096>, kRegionRoleCount> region_functions;
};

/// A message from the supervisor. A text follows it.
struct Notice {
  enum Kind : uint32_t {
    /// The process may go on to its exec.
    kTraced,
    /// The text says why the first process cannot be recorded. If it was to be started, it has been
    /// killed before its first instruction.
    kRefused,
    /// It comes with the shared memory's descriptor. The text is the command line, with a null
    /// character after each word.
    kImage,
  };
  Kind kind;
  pid_t process;
  /// Images count from 1. The parent is the one that this was forked from, or 0.
  uint32_t image;
  uint32_t parent;
};

}  // namespace refprof::native
