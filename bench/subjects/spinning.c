// Passes a token between two threads that wait for it without any system call.
#include <pthread.h>

#include "subject.h"

enum { kPasses = 40 };
static _Atomic long holder;
static _Atomic long steps;
static unsigned long token;

static void* take_part(void* first_pass) {
  for (long pass = (long)first_pass; pass < kPasses; pass += 2) {
    while (holder != pass) __builtin_ia32_pause();
    token = token * 31 + work(500000 + pass);
    holder = pass + 1;
  }
  for (int i = 0; i < 500000; ++i) ++steps;
  return NULL;
}

int main(void) {
  pthread_t other;
  REQUIRE(pthread_create(&other, NULL, take_part, (void*)1) == 0);
  take_part(NULL);
  pthread_join(other, NULL);
  printf("%lu %ld\n", token, (long)steps);
  return 0;
}
