// loops MODE SIZE ROUNDS [fixed]: loops over arrays, each with the change that `advise` gives it.
//
//   columns     adds up the columns of a square matrix       interchange
//   transpose   transposes one                               tile
//   pairs       compares each of ROUNDS queries with a table  tile
//   lookups     looks up SIZE keys in a hash table           prefetch
//   rows        adds rows of a matrix with vectors           align
//   stream      scales one array into another                none

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kTile = 32, kBlock = 1024, kAhead = 16 };

typedef float Eight __attribute__((vector_size(32), aligned(4)));

static long smaller(long a, long b) { return a < b ? a : b; }

/// Room for some more elements follows.
static void* numbers(long count, size_t size) {
  const size_t bytes = (count + 2 * kAhead) * size / 64 * 64 + 64;
  return memset(aligned_alloc(64, bytes), 1, bytes);
}

__attribute__((noinline)) static void sum_columns(double* sums, const double* cells, long n) {
  for (long column = 0; column < n; column++)
    for (long row = 0; row < n; row++) sums[column] += cells[row * n + column];
}

__attribute__((noinline)) static void sum_by_rows(double* sums, const double* cells, long n) {
  for (long row = 0; row < n; row++)
    for (long column = 0; column < n; column++) sums[column] += cells[row * n + column];
}

__attribute__((noinline)) static void transpose(double* to, const double* from, long n) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) to[i * n + j] = from[j * n + i];
}

__attribute__((noinline)) static void transpose_tiles(double* to, const double* from, long n) {
  for (long top = 0; top < n; top += kTile)
    for (long left = 0; left < n; left += kTile)
      for (long i = top; i < smaller(top + kTile, n); i++)
        for (long j = left; j < smaller(left + kTile, n); j++) to[i * n + j] = from[j * n + i];
}

struct Entry {
  long low;
  long values[6];
  long high;
};

/// One block of the table at a time, which may be all of it.
__attribute__((noinline)) static long count_pairs(const struct Entry* table, long size,
                                                  const long* queries, long count, long block) {
  long hits = 0;
  for (long first = 0; first < size; first += block) {
    const long end = smaller(first + block, size);
    for (long q = 0; q < count; q++)
      for (long at = first; at < end; at++) hits += (table[at].low ^ table[at].high) < queries[q];
  }
  return hits;
}

static uint64_t slot_of(uint64_t key, long size) { return key * 0x9e3779b97f4a7c15 % size; }

/// Enough work for each key that the processor cannot look far ahead by itself.
static uint64_t digest(uint64_t value) {
  for (int step = 0; step < 12; step++) value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9;
  return value;
}

__attribute__((noinline)) static uint64_t look_up(const long* table, const long* keys, long size) {
  uint64_t sum = 0;
  for (long i = 0; i < size; i++) sum += digest(table[slot_of(keys[i], size)]);
  return sum;
}

__attribute__((noinline)) static uint64_t look_ahead(const long* table, const long* keys,
                                                     long size) {
  uint64_t sum = 0;
  for (long i = 0; i < size; i++) {
    __builtin_prefetch(&table[slot_of(keys[i + kAhead], size)]);
    sum += digest(table[slot_of(keys[i], size)]);
  }
  return sum;
}

__attribute__((noinline, target("avx"))) static void add_rows(float* cells, long n, long pitch) {
  for (long row = 1; row < n; row++) {
    for (long at = 0; at + 8 <= n; at += 8)
      *(Eight*)&cells[row * pitch + at] += *(Eight*)&cells[(row - 1) * pitch + at] * 0.25F;
  }
}

__attribute__((noinline)) static void scale(double* to, const double* from, long size) {
  for (long i = 0; i < size; i++) to[i] += 3 * from[i];
}

static double run_on_matrix(const char* mode, long n, long rounds, int is_fixed) {
  double* from = numbers(n * n, sizeof *from);
  double* to = numbers(n * n, sizeof *to);
  void (*work)(double*, const double*, long) = is_fixed ? transpose_tiles : transpose;
  if (strcmp(mode, "columns") == 0) work = is_fixed ? sum_by_rows : sum_columns;
  while (rounds-- > 0) work(to, from, n);
  return to[1];
}

static double run(const char* mode, long size, long rounds, int is_fixed) {
  if (strcmp(mode, "pairs") == 0) {
    return (double)count_pairs(numbers(size, sizeof(struct Entry)), size,
                               numbers(rounds, sizeof(long)), rounds, is_fixed ? kBlock : size);
  }
  if (strcmp(mode, "lookups") == 0) {
    const long* table = numbers(size, sizeof *table);
    long* keys = numbers(size, sizeof *keys);
    for (long i = 0; i < size; i++) keys[i] = i * i;
    uint64_t sum = 0;
    while (rounds-- > 0) {
      keys[0] = rounds;
      sum += (is_fixed ? look_ahead : look_up)(table, keys, size);
    }
    return (double)sum;
  }
  if (strcmp(mode, "rows") == 0) {
    const long pitch = is_fixed ? (size + 15) / 16 * 16 : size;
    float* cells = numbers(size * pitch, sizeof *cells);
    while (rounds-- > 0) add_rows(cells, size, pitch);
    return cells[pitch];
  }
  if (strcmp(mode, "stream") != 0) return run_on_matrix(mode, size, rounds, is_fixed);
  const double* from = numbers(size, sizeof *from);
  double* to = numbers(size, sizeof *to);
  while (rounds-- > 0) scale(to, from, size);
  return to[0];
}

int main(int argc, char** argv) {
  if (argc < 4 || atol(argv[2]) < 2) {
    fprintf(stderr, "usage: %s columns|transpose|pairs|lookups|rows|stream SIZE ROUNDS [fixed]\n",
            argv[0]);
    return 2;
  }
  printf("%g\n", run(argv[1], atol(argv[2]), atol(argv[3]), argc > 4));
  return 0;
}
