// Runs a program once at native speed, and measures its time, memory and output.
#pragma once

#include <string>
#include <vector>

#include "base/file.h"
#include "base/process.h"

namespace refprof {

/// This process's standard input, kept so that every run reads the same. A terminal or another
/// device is replaced by an empty file.
class ReplayedInput {
 public:
  ReplayedInput();

  /// The input's descriptor, positioned at its start.
  int rewound() const;

 private:
  File file_;
  off_t start_ = 0;
};

struct TimedRun {
  double seconds = 0;
  double cpu_seconds = 0;
  /// The peak resident memory of the run's largest process.
  uint64_t peak_bytes = 0;
  ExitStatus status;
  uint64_t out_hash = 0;
  /// The hash of standard error without the pool allocator's warnings, which are listed instead.
  uint64_t err_hash = 0;
  std::vector<std::string> warnings;
};

TimedRun time_run(Command command, const ReplayedInput& input);

}  // namespace refprof
