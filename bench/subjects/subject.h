// What the subjects share: repeatable work, and a way to fail.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/// A failure shows in the standard output, because that is what is compared.
#define REQUIRE(condition) \
  ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))

static inline uint32_t next_random(uint64_t* state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(*state >> 33);
}

/// Makes two references outside the stack for each step. The result depends on the steps alone, so
/// threads and signal handlers may call it at any time.
static inline unsigned long work(long steps) {
  enum { kCells = 1024 };
  static volatile uint32_t read_cells[kCells];
  static __thread volatile uint32_t written_cells[kCells];
  uint64_t state = 1;
  unsigned long sum = 0;
  for (long step = 0; step < steps; ++step) {
    const uint32_t value = next_random(&state);
    sum += value + read_cells[value % kCells];
    written_cells[sum % kCells] = value;
  }
  (void)written_cells;
  return sum;
}

/// Whether the program's one argument is `name`.
static inline int is_chosen(int argc, char** argv, const char* name) {
  return argc == 2 && strcmp(argv[1], name) == 0;
}
