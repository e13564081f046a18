// Uses memory in ways that show what the pools hold. usage: memory SCENARIO [NUMBER]
// It prints whether its blocks were pooled, and perhaps a size in KiB.
#define _GNU_SOURCE
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

enum { kMiB = 1 << 20, kBytes = 256 };

static Word* blocks;
static int were_pooled = 1;
static sem_t has_built;

static void build(long bytes) {
  for (long i = 0; i < bytes / kBytes; ++i) {
    const Word hints[16] = {i % 50};
    Word* block = (Word*)site(kBytes, 0, 0, (Word)malloc, hints);
    CHECK(block != NULL);
    *block = (Word)blocks;
    blocks = block;
  }
  were_pooled &= is_pooled((Word)blocks);
}

/// One block in `keep_one_in` stays, or none for 0.
static void release(long keep_one_in) {
  for (long i = 1; blocks != NULL; ++i) {
    Word* block = blocks;
    blocks = (Word*)*block;
    if (keep_one_in == 0 || i % keep_one_in != 0) free(block);
  }
}

static void release_in_any_order(void) {
  while (blocks != NULL) {
    for (Word** link = &blocks; *link != NULL;) {
      Word* block = *link;
      if (rand() % 2 == 0) {
        link = (Word**)block;
      } else {
        *link = (Word*)*block;
        free(block);
      }
    }
  }
}

static long status_kib(const char* name) {
  char text[4096] = {0};
  FILE* file = fopen("/proc/self/status", "r");
  CHECK(fread(text, 1, sizeof text - 1, file) > 0 && fclose(file) == 0);
  return atol(strstr(text, name) + strlen(name));
}

/// The limit leaves room for only the small blocks or the large one.
static void under_limit(int resource) {
  const struct rlimit limit = {100 * kMiB, 100 * kMiB};
  CHECK(setrlimit(resource, &limit) == 0);
  for (int round = 0; round < 2; ++round) {
    build(70 * kMiB);
    release_in_any_order();
    void* volatile large = malloc(80 * kMiB);
    CHECK(large != NULL);
    free(large);
  }
}

/// The pools keep most for a program that builds and frees in turn.
static void build_and_release_in_turn(void) {
  for (int round = 0; round < 3; ++round) {
    build(24 * kMiB);
    release(0);
  }
}

static void shrink_blocks(int bytes) {
  for (int i = 0; i < 30000; ++i) {
    char* block = (char*)site(1024, 0, 0, (Word)malloc, kNoHints);
    were_pooled &= is_pooled((Word)block);
    block = realloc(memset(block, 7, 1024), bytes);
    CHECK(block[0] == 7 && block[bytes - 1] == 7);
  }
}

static long batch_bytes;
static int ends;
static int thins_out;

static void* work(void* unused) {
  build(batch_bytes);
  if (thins_out) release(51);
  sem_post(&has_built);
  while (!ends) pause();
  return unused;
}

static void build_in_new_thread(void) {
  pthread_attr_t small_stack;
  pthread_attr_init(&small_stack);
  pthread_attr_setstacksize(&small_stack, 1 << 16);
  pthread_t thread;
  CHECK(pthread_create(&thread, &small_stack, work, NULL) == 0);
  sem_wait(&has_built);
  if (ends) pthread_join(thread, NULL);
}

int main(int argc, char** argv) {
  const char* scenario = argv[1];
  const int number = argc > 2 ? atoi(argv[2]) : 0;
  sem_init(&has_built, 0, 0);
  build(kBytes);
  long kib = 0;
  if (strcmp(scenario, "size") == 0) kib = status_kib("VmSize:");
  if (strcmp(scenario, "limit") == 0) under_limit(number);
  if (strcmp(scenario, "shrink") == 0) {
    shrink_blocks(number);
    kib = status_kib("VmHWM:");
  }
  if (strcmp(scenario, "spares") == 0) {
    build_and_release_in_turn();
    const struct rlimit limit = {1024L * kMiB, 1024L * kMiB};
    if (number == 1) CHECK(malloc_trim(0) == 1);
    if (number == 2) CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
    if (number == 3) CHECK(prlimit(0, RLIMIT_DATA, &limit, NULL) == 0);
    kib = status_kib("RssAnon:");
  }
  if (strcmp(scenario, "lock") == 0) {
    // Where locking is forbidden, it is so without the pools too.
    const int is_locked = mlockall(MCL_CURRENT | MCL_FUTURE) == 0;
    build(kMiB);
    kib = is_locked ? status_kib("VmRSS:") : 0;
  }
  // Each of 200 threads keeps this many KiB.
  if (strcmp(scenario, "crowd") == 0 || strcmp(scenario, "crowd-data") == 0) {
    batch_bytes = number * 1024L;
    mallopt(M_ARENA_MAX, 1);
    for (int i = 0; i < 200; ++i) build_in_new_thread();
    // Threads with so little need not have pools.
    if (number == 1) were_pooled = is_pooled(site(kBytes, 0, 0, (Word)malloc, kNoHints));
    kib = status_kib(strcmp(scenario, "crowd") == 0 ? "VmHWM:" : "VmData:");
  }
  // These allocate 96 MiB in all.
  thins_out = strcmp(scenario, "thinners") == 0;
  if (thins_out || strcmp(scenario, "sleepers") == 0 || strcmp(scenario, "survivors") == 0) {
    batch_bytes = 96 * kMiB / number;
    for (int i = 0; i < number; ++i) {
      build_in_new_thread();
      release(strcmp(scenario, "survivors") == 0 ? 51 : 0);
    }
    kib = status_kib("VmHWM:");
  }
  // The main thread builds 16 MiB in the room that another has left.
  if (strcmp(scenario, "ended") == 0 || strcmp(scenario, "forked") == 0) {
    ends = strcmp(scenario, "ended") == 0;
    batch_bytes = 16 * kMiB;
    build_in_new_thread();
    int status = 0;
    if (!ends && fork() != 0) return wait(&status) < 0 || status != 0;
    release(51);
    build(batch_bytes);
    kib = status_kib("VmHWM:");
  }
  printf("%d %ld", were_pooled, kib);
}
