// Runs a program and writes a TimerReport. A process's peak memory includes what its parent had
// when it forked, so refprof leaves the fork to this small program.
// usage: timer DESCRIPTOR MOST_MILLISECONDS PROGRAM ARGS...    where -1 is no limit
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "abi/timer_report.h"

namespace {

double seconds_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

bool ends_within(pid_t child, int milliseconds) {
  pollfd end{static_cast<int>(syscall(SYS_pidfd_open, child, 0)), POLLIN};
  return end.fd < 0 || TEMP_FAILURE_RETRY(poll(&end, 1, milliseconds)) != 0;
}

/// The children of a process that is killed come to a subreaper, so all of them get their turn.
void kill_descendants() {
  while (FILE* list = std::fopen("/proc/thread-self/children", "r")) {
    pid_t child = 0;
    const bool has_child = std::fscanf(list, "%d", &child) == 1;
    std::fclose(list);
    if (!has_child || kill(child, SIGKILL) != 0) return;
    waitpid(child, nullptr, 0);
  }
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 4) return EXIT_FAILURE;
  const int descriptor = std::atoi(arguments[1]);
  fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  refprof::TimerReport report{};
  const double start = seconds_now();
  const pid_t child = fork();
  if (child == 0) execvp(arguments[3], arguments + 3);
  if (child <= 0) {
    // A child that could not start the program reports first, and its report is the one that
    // counts.
    report.error = errno;
  } else {
    report.was_ended = !ends_within(child, std::atoi(arguments[2]));
    if (report.was_ended) {
      prctl(PR_SET_CHILD_SUBREAPER, 1);
      kill(child, SIGKILL);
    }
    if (TEMP_FAILURE_RETRY(wait4(child, &report.status, 0, &report.usage)) < 0)
      report.error = errno;
    report.seconds = seconds_now() - start;
    if (report.was_ended) kill_descendants();
  }
  return write(descriptor, &report, sizeof report) == sizeof report ? EXIT_SUCCESS : EXIT_FAILURE;
}
