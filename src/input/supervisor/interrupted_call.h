// Hides from a thread that the supervisor, or a signal that it ignores, has interrupted a system
// call. The kernel restarts most calls by itself. Others fail with EINTR, or transfer only a part.
#pragma once

#include "input/supervisor/tracee.h"

namespace refprof::native {

/// Makes a call that has failed with EINTR start again, unless a signal handler runs first. Returns
/// whether the registers have changed.
bool restart_failed_call(Registers& registers);

/// A blocking transfer that was cut short, and is being finished by further calls.
class CutTransfer {
 public:
  /// If the thread has just returned from one, this sets it up for the rest. It must then be
  /// resumed so that it stops at system calls.
  static std::optional<CutTransfer> resume(Tracee thread, const Registers& registers);

  /// Returns true once the thread has the result of the whole.
  bool on_system_call(Tracee thread);
  /// Gives the thread the count so far.
  void finish(Tracee thread) const;

 private:
  explicit CutTransfer(const Registers& registers) : first_(registers), done_(registers.rax) {}
  /// Returns false if nothing is left.
  bool ask_for_rest(Tracee thread) const;

  Registers first_;
  uint64_t done_;
  bool is_in_call_ = false;
};

}  // namespace refprof::native
