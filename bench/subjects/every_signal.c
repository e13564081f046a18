// Computes while it treats all signals alike, and counts those that come. The argument says how:
// block, ignore, reset, handle, wait or descriptor.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "subject.h"

static sigset_t all;
static volatile sig_atomic_t arrivals[NSIG];

static void on_signal(int number) { ++arrivals[number]; }

static void set_all(sighandler_t handler) {
  for (int number = 1; number < NSIG; ++number) signal(number, handler);
}

/// A stop and a continuation cancel each other while they are pending.
static void send_all(void) {
  for (int number = 1; number < NSIG; ++number) {
    if (number == SIGKILL || number == SIGSTOP || number == SIGCONT) continue;
    if (sigismember(&all, number)) kill(getpid(), number);
  }
}

static void* wait_for_last(void* unused) {
  for (int number = 0; number != SIGRTMAX; on_signal(number)) REQUIRE(sigwait(&all, &number) == 0);
  return unused;
}

static void read_pending(void) {
  const int descriptor = signalfd(-1, &all, SFD_NONBLOCK);
  struct signalfd_siginfo info;
  while (read(descriptor, &info, sizeof info) > 0) on_signal((int)info.ssi_signo);
}

static void print_state(void) {
  sigset_t blocked;
  sigset_t pending;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  sigpending(&pending);
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action = {0};
    const int result = sigaction(number, NULL, &action);
    printf("%d: result %d, default %d, ignored %d, blocked %d, pending %d, came %d\n", number,
           result, action.sa_handler == SIG_DFL, action.sa_handler == SIG_IGN,
           sigismember(&blocked, number), sigismember(&pending, number), arrivals[number]);
  }
}

int main(int argc, char** argv) {
  const int waits = is_chosen(argc, argv, "wait");
  const int reads = is_chosen(argc, argv, "descriptor");
  const int resets = is_chosen(argc, argv, "reset");
  sigfillset(&all);
  print_state();
  if (waits || reads || is_chosen(argc, argv, "block")) pthread_sigmask(SIG_BLOCK, &all, NULL);
  if (is_chosen(argc, argv, "ignore")) set_all(SIG_IGN);
  if (is_chosen(argc, argv, "handle")) set_all(on_signal);
  pthread_t waiter = 0;
  if (waits) REQUIRE(pthread_create(&waiter, NULL, wait_for_last, NULL) == 0);

  for (int round = 0; round < 30; ++round) {
    if (resets) set_all(SIG_DFL);
    printf("%lu\n", work(1000000));
  }
  print_state();
  if (!resets) send_all();
  if (waits) pthread_join(waiter, NULL);
  if (reads) read_pending();
  print_state();
  return 0;
}
