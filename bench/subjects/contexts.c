// Switches between coroutines that have small stacks of their own, with swapcontext.
#define _GNU_SOURCE
#include <ucontext.h>

#include "subject.h"

enum { kCoroutines = 16, kTurns = 1500, kStackBytes = 16 << 10 };
static ucontext_t scheduler;
static ucontext_t coroutines[kCoroutines];
static unsigned long digest;
static int current;

static void take_turns(void) {
  unsigned long own = current;
  for (int turn = 0; turn < kTurns; ++turn) {
    own += work(1000 + current);
    digest = digest * 31 + own;
    swapcontext(&coroutines[current], &scheduler);
  }
}

int main(void) {
  for (int i = 0; i < kCoroutines; ++i) {
    getcontext(&coroutines[i]);
    coroutines[i].uc_stack.ss_sp = malloc(kStackBytes);
    coroutines[i].uc_stack.ss_size = kStackBytes;
    coroutines[i].uc_link = &scheduler;
    makecontext(&coroutines[i], take_turns, 0);
  }
  for (int turn = 0; turn <= kTurns; ++turn) {
    for (current = 0; current < kCoroutines; ++current) {
      swapcontext(&scheduler, &coroutines[current]);
    }
  }
  printf("%lu\n", digest);
  return 0;
}
