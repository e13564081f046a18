// Starts the native recorder's supervisor on a new or a running process, and takes its notices.
#pragma once

#include <optional>

#include "abi/supervision.h"
#include "base/shared_file.h"
#include "input/record/record.h"
#include "input/record/signal_relay.h"

namespace refprof {

/// The native recorder cannot take the program, none of which has run. The message is the cause.
class NativeRefusal : public Error {
 public:
  using Error::Error;
};

struct ImageNotice : native::Notice {
  std::vector<std::string> command;
  Descriptor memory;
};

/// Destroying it lets all processes go, and waits for one that it has started.
class NativeRun {
 public:
  NativeRun(const RecordOptions& options, bool follows_children);
  NativeRun(const NativeRun&) = delete;
  NativeRun& operator=(const NativeRun&) = delete;
  ~NativeRun();

  /// Nothing once no more can come. The first call gives one, or throws NativeRefusal.
  std::optional<ImageNotice> next_image();
  /// Waits for the process that it has started. From then on, a signal ends the recording.
  ExitStatus wait();
  /// Whether some process is still recorded, after up to a second of waiting for that to end.
  bool has_survivors() const;
  bool was_interrupted() const { return signals_.has_interrupted(); }
  pid_t process_id() const { return process_id_; }

 private:
  void start_program(const Command& command, native::Order& order);
  /// Throws NativeRefusal in place of that notice.
  std::optional<ImageNotice> next_notice();

  SignalRelay signals_;
  pid_t process_id_ = 0;
  std::optional<Process> program_;
  std::optional<Process> supervisor_;
  Descriptor socket_;
  bool has_image_ = false;
  sighandler_t on_terminal_stop_ = SIG_DFL;
};

}  // namespace refprof
