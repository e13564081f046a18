// Allocates in every way from several threads, each of which frees blocks of the others.
#define _GNU_SOURCE
#include <pthread.h>

#include "subject.h"

enum { kThreads = 3, kSlots = 2048, kSteps = 100000 };
static uint32_t* slots[kSlots];

static uint32_t* allocate(uint32_t choice, size_t bytes) {
  void* block = NULL;
  switch (choice % 8) {
    case 0:
      return calloc(1, bytes);
    case 1:
      return realloc(malloc(8), bytes);
    case 2:
      return posix_memalign(&block, 64, bytes) == 0 ? block : NULL;
    default:
      return malloc(bytes);
  }
}

/// Returns the sum of the block, and frees it.
static unsigned long consume(uint32_t* block) {
  unsigned long sum = 0;
  for (uint32_t i = 0; block != NULL && i < block[0]; ++i) sum += block[i];
  free(block);
  return sum;
}

static void* churn(void* seed) {
  uint64_t state = (uintptr_t)seed;
  unsigned long sum = 0;
  for (int step = 0; step < kSteps; ++step) {
    const uint32_t words = step % 10000 == 0 ? 100000 : 1 + next_random(&state) % 60;
    uint32_t* block = allocate(next_random(&state), words * sizeof *block);
    REQUIRE(block != NULL);
    block[0] = words;
    for (uint32_t i = 1; i < words; ++i) block[i] = next_random(&state);
    sum +=
        consume(__atomic_exchange_n(&slots[next_random(&state) % kSlots], block, __ATOMIC_ACQ_REL));
  }
  return (void*)sum;
}

int main(void) {
  pthread_t threads[kThreads];
  for (long i = 0; i < kThreads; ++i) {
    REQUIRE(pthread_create(&threads[i], NULL, churn, (void*)i) == 0);
  }
  unsigned long total = 0;
  for (int i = 0; i < kThreads; ++i) {
    void* sum = NULL;
    pthread_join(threads[i], &sum);
    total += (uintptr_t)sum;
  }
  for (int i = 0; i < kSlots; ++i) total += consume(slots[i]);
  printf("%lu\n", total);
  return 0;
}
