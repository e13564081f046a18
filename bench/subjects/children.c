// Starts processes in each way that Linux has.
#define _GNU_SOURCE
#include <errno.h>
#include <sched.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "subject.h"

static volatile int shared;

static int status_of(pid_t child) {
  int status = 0;
  REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
  return status;
}

static void by_spawn(char* name) {
  pid_t child = 0;
  char* arguments[] = {name, NULL};
  const int error = posix_spawnp(&child, name, NULL, NULL, arguments, environ);
  printf("spawn %s: %d\n", name, error != 0 ? -error : status_of(child));
}

static void by_vfork(void) {
  shared = 0;
  const pid_t child = vfork();
  if (child == 0) {
    shared = 1;
    _exit(3);
  }
  printf("vfork: shared %d", shared);
  printf(", %d\n", status_of(child));
}

static void by_fork(void) {
  const pid_t child = fork();
  if (child == 0) _exit((int)(work(300000) % 100));
  const int handle = (int)syscall(SYS_pidfd_open, child, 0);
  printf("fork: handle %d, %d\n", handle >= 0, status_of(child));
  close(handle);
}

static int in_clone(void* unused) {
  (void)unused;
  shared = (int)(work(300000) % 1000);
  return 5;
}

/// The child runs beside its parent, in the same memory and with the same thread pointer.
static void by_clone(void) {
  static _Alignas(16) char stack[1 << 16];
  const pid_t child = clone(in_clone, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
  const unsigned long own = work(300000);
  const int status = status_of(child);
  printf("clone: %lu, shared %d, %d\n", own, shared, status);
}

int main(int argc, char** argv) {
  for (int round = 0; round < 10; ++round) {
    printf("%lu\n", work(2000000));
    if (is_chosen(argc, argv, "clone")) {
      by_clone();
      continue;
    }
    by_spawn("false");
    by_spawn("a-program-that-is-missing");
    by_vfork();
    by_fork();
    printf("system: %d\n", system("exit 7"));
  }
  return 0;
}
