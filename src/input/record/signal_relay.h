// Leaves the signals that ask refprof to stop to the recorded program, so that its trace is whole.
#pragma once

#include <sys/types.h>

#include <array>
#include <csignal>

namespace refprof {

/// The terminal sends SIGINT and SIGQUIT to the child itself; SIGTERM and SIGHUP are passed on.
/// Create the relay before the child, and only one at a time.
class SignalRelay {
 public:
  SignalRelay();
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay();

  /// Also passes on a signal that came before.
  void relay_to(pid_t child);
  /// Call it once the child has ended. A signal then shuts the socket down, and so does a SIGTERM
  /// or SIGHUP that came before.
  void interrupt_instead(int socket);
  bool has_interrupted() const;

 private:
  static constexpr std::array kSignals = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
  std::array<struct sigaction, kSignals.size()> previous_{};
};

}  // namespace refprof
