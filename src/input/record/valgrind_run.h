// Runs a program under the Valgrind tool, and accepts a connection from each of its processes.
#pragma once

#include <optional>

#include "base/file.h"
#include "input/record/record.h"
#include "input/record/signal_relay.h"

namespace refprof {

/// Destroying it waits for the program.
class ValgrindRun {
 public:
  ValgrindRun(const RecordOptions& options, bool follows_children);
  ValgrindRun(const ValgrindRun&) = delete;
  ValgrindRun& operator=(const ValgrindRun&) = delete;
  ~ValgrindRun();

  /// The socket of the next recorder that wants a ring; none once no more can come.
  Descriptor next_connection();
  /// Waits for the first process. From then on, a signal makes `next_connection` give none.
  ExitStatus wait();
  /// Whether some process could still connect, after up to a second of waiting for that to end.
  bool has_survivors() const;
  bool was_interrupted() const { return signals_.has_interrupted(); }

  pid_t process_id() const { return process_->id(); }
  /// What Valgrind has said so far, in all processes.
  std::string log() const;

 private:
  File log_ = File::scratch();
  Descriptor meeting_;
  SignalRelay signals_;
  std::optional<Process> process_;
};

}  // namespace refprof
