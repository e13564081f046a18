// Runs a program once at native speed, and measures its time, memory and output.
#pragma once

#include <optional>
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
  /// A regular file, from that offset on.
  ReplayedInput(File file, off_t start) : file_(std::move(file)), start_(start) {}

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
  /// The same hashes without the numbers, for a program that prints its times.
  uint64_t out_words_hash = 0;
  uint64_t err_words_hash = 0;
  /// It ran out of time, and was killed.
  bool was_ended = false;
};

TimedRun time_run(Command command, const ReplayedInput& input,
                  std::optional<double> most_seconds = {});

}  // namespace refprof
