// Starts many short threads on small stacks, and cancels some while they compute or wait.
#define _GNU_SOURCE
#include <pthread.h>
#include <unistd.h>

#include "subject.h"

enum { kWaves = 10, kThreads = 30 };
static pthread_barrier_t started;
static _Atomic int cleanups;

static void clean_up(void* unused) {
  (void)unused;
  ++cleanups;
}

static void pause_until_cancelled(void) {
  for (;;) pause();
}

static void work_until_cancelled(void) {
  for (;;) {
    work(1000);
    pthread_testcancel();
  }
}

static void* live(void* argument) {
  const long number = (long)argument;
  const unsigned long result = work(100000 + number);
  pthread_cleanup_push(clean_up, NULL);
  pthread_barrier_wait(&started);
  if (number == 0) pause_until_cancelled();
  if (number == 1) work_until_cancelled();
  pthread_cleanup_pop(0);
  return (void*)result;
}

int main(void) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 64 << 10);
  pthread_barrier_init(&started, NULL, kThreads + 1);
  for (int wave = 0; wave < kWaves; ++wave) {
    pthread_t threads[kThreads];
    for (long i = 0; i < kThreads; ++i) {
      REQUIRE(pthread_create(&threads[i], &attributes, live, (void*)i) == 0);
    }
    pthread_barrier_wait(&started);
    // The C library tells every thread of this by a signal of its own.
    REQUIRE(setgid(getgid()) == 0);
    pthread_cancel(threads[0]);
    pthread_cancel(threads[1]);
    unsigned long sum = 0;
    for (int i = 0; i < kThreads; ++i) {
      void* result = NULL;
      pthread_join(threads[i], &result);
      sum += (uintptr_t)result;
    }
    printf("%lu %d\n", sum, (int)cleanups);
  }
  return 0;
}
