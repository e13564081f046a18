// Computes, and then ends as the argument says: fault, abort, terminate, status, thread-exits,
// main-leaves or exec.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "subject.h"

static void say_goodbye(void) { printf("at exit: %lu\n", work(100000)); }

static void* compute(void* ends_process) {
  printf("thread: %lu\n", work(10000000));
  if (ends_process != NULL) exit(9);
  return NULL;
}

int main(int argc, char** argv) {
  static int* volatile nowhere;
  setvbuf(stdout, NULL, _IONBF, 0);
  atexit(say_goodbye);
  printf("%lu\n", work(30000000));
  pthread_t other;
  if (is_chosen(argc, argv, "fault")) *nowhere = 1;
  if (is_chosen(argc, argv, "abort")) abort();
  if (is_chosen(argc, argv, "terminate")) raise(SIGTERM);
  if (is_chosen(argc, argv, "exec")) execl(argv[0], argv[0], "status", (char*)NULL);
  if (is_chosen(argc, argv, "thread-exits")) {
    REQUIRE(pthread_create(&other, NULL, compute, argv) == 0);
    for (;;) work(1000);
  }
  if (is_chosen(argc, argv, "main-leaves")) {
    REQUIRE(pthread_create(&other, NULL, compute, NULL) == 0);
    pthread_exit(NULL);
  }
  return 42;
}
