// Explains how a recording ended, from the ring's flags and Valgrind's log.
#pragma once

#include <cstdint>
#include <string>

#include "input/record/record.h"

namespace refprof {

/// What is known of a recording when its program has ended.
struct RecorderOutcome {
  RegionOptions regions;
  ExitStatus status;
  /// A set of RingFlag.
  uint64_t flags = 0;
  bool ring_damaged = false;
  /// The program has a REFPROF_START, and never ran it.
  bool missed_start = false;
  /// Its children are recorded too.
  bool is_followed = false;
  /// The recording was ended from outside.
  bool was_left = false;
  std::vector<std::string> unreadable_modules;
  std::string valgrind_log;

  bool has(uint64_t flag) const { return (flags & flag) != 0; }
};

/// Says what the trace lacks, and why.
TraceEnd diagnose(const RecorderOutcome& outcome);

std::string why_not_started(const ExitStatus& status, const std::string& valgrind_log);
/// Returns the lines of the log that Valgrind has marked with this process id.
std::string lines_of_process(const std::string& valgrind_log, pid_t process);

}  // namespace refprof
