// What the timer tells refprof of the one run that it made.
#pragma once

#include <sys/resource.h>

namespace refprof {

struct TimerReport {
  /// The `errno` of a program that could not be started, or 0.
  int error;
  /// As `wait4` gives them.
  int status;
  rusage usage;
  double seconds;
  /// It ran out of time, and was killed.
  bool was_ended;
};

}  // namespace refprof
