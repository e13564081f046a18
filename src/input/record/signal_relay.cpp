// One signal handler and the atomic state that it shares with SignalRelay.
#include "input/record/signal_relay.h"

#include <sys/socket.h>

#include <atomic>

#include "base/error.h"

namespace refprof {
namespace {

std::atomic<pid_t> relay_target;
std::atomic<int> early_signal;
std::atomic<int> socket_to_interrupt;
std::atomic<bool> must_stop;

void relay_signal(int signal) {
  const int saved_errno = errno;
  const pid_t target = relay_target;
  if (socket_to_interrupt >= 0) {
    must_stop = true;
    shutdown(socket_to_interrupt, SHUT_RDWR);
  } else if (target == 0) {
    early_signal = signal;
  } else if (signal == SIGTERM || signal == SIGHUP) {
    must_stop = true;
    kill(target, signal);
  }
  errno = saved_errno;
}

}  // namespace

SignalRelay::SignalRelay() {
  relay_target = 0;
  early_signal = 0;
  socket_to_interrupt = -1;
  must_stop = false;
  // The child starts with the default for a signal that is handled here, and goes on ignoring one
  // that is ignored, as under nohup.
  struct sigaction relay {};
  relay.sa_handler = relay_signal;
  relay.sa_flags = SA_RESTART;
  for (size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], nullptr, &previous_[i]);
    if (previous_[i].sa_handler != SIG_IGN) sigaction(kSignals[i], &relay, nullptr);
  }
}

SignalRelay::~SignalRelay() {
  for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &previous_[i], nullptr);
}

void SignalRelay::relay_to(pid_t child) {
  // `kill` takes any other number for a group of processes.
  REFPROF_ASSERT(child > 0);
  relay_target = child;
  if (const int signal = early_signal.exchange(0)) kill(child, signal);
}

void SignalRelay::interrupt_instead(int socket) {
  socket_to_interrupt = socket;
  if (must_stop) shutdown(socket, SHUT_RDWR);
}

bool SignalRelay::has_interrupted() const { return must_stop; }

}  // namespace refprof
