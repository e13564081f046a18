// `refprof record` and `analyze`: make the profile of a run, and save it under a suitable name.
#pragma once

#include "analysis/profile/profile.h"
#include "input/record/record.h"

namespace refprof {

struct CaptureOptions {
  /// Empty for a default name. When recording, %p stands for a process id and %n for a program.
  std::string profile_path;
  /// The outputs may replace any file.
  bool force = false;
  AnalysisOptions analysis;

  // The rest is only for recording.
  /// Empty if the trace is not to be kept. It takes %p and %n too.
  std::string trace_path;
  bool omits_values = false;
  bool keeps_registers = false;
  bool follows_children = false;
  /// Its detail follows from the other options.
  RecordOptions recording;
};

/// Runs the program under the recorder, saves its profile, and returns its exit status; that of
/// a process which was attached to is not passed on. With
/// `follows_children`, each process and each program that one executes gets a profile of its own.
ExitStatus capture_program(CaptureOptions options);

/// Saves the profile of a stored trace.
void capture_trace(const std::shared_ptr<Source>& trace, const CaptureOptions& options);

}  // namespace refprof
