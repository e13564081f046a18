// Explains how a recording ended.
#pragma once

#include "abi/shared_memory.h"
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
  bool runs_address_sanitizer = true;
  /// Why the recorder ended before the program, if it did.
  std::string failure;
  /// The recorder's own warnings.
  std::vector<std::string> notes;

  bool has(uint64_t flag) const { return (flags & flag) != 0; }
};

/// Says what the trace lacks, and why.
TraceEnd diagnose(const RecorderOutcome& outcome);
TraceEnd diagnose_native(RecorderOutcome outcome, native::Obstacle obstacle, bool is_attached);

}  // namespace refprof
