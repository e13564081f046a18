// Loops that wait for memory in four ways. Each prints a checksum.
//   chain     follows a shuffled chain inside one array, the same in every round
//   restless  takes one of four such chains at each step, so that no order repeats
//   lists     walks 100 lists of 248-byte nodes, which were built in turn
//   probe     looks up keys in a hash table
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kLists = 100, kLinks = 7 };

static uint64_t next_random(void) {
  static uint64_t state = 88172645463325252;
  state ^= state << 13;
  state ^= state >> 7;
  state ^= state << 17;
  return state;
}

struct Link {
  struct Link* next[kLinks];
  uint64_t value;
};

/// Each of a node's links belongs to another cycle through all nodes, by Sattolo's shuffle.
static struct Link* make_cycles(size_t size, int cycles) {
  struct Link* links = aligned_alloc(sizeof *links, size * sizeof *links);
  for (size_t at = 0; at < size; ++at) {
    links[at].value = at;
    for (int cycle = 0; cycle < kLinks; ++cycle) links[at].next[cycle] = &links[at];
  }
  for (int cycle = 0; cycle < cycles; ++cycle) {
    for (size_t at = size - 1; at > 0; --at) {
      struct Link** other = &links[next_random() % at].next[cycle];
      struct Link* const swapped = *other;
      *other = links[at].next[cycle];
      links[at].next[cycle] = swapped;
    }
  }
  return links;
}

/// With more than one cycle, a hash of the step picks the link to take.
__attribute__((noinline)) static uint64_t follow(const struct Link* link, size_t steps,
                                                 uint64_t cycle_mask) {
  uint64_t sum = 0;
  for (; steps > 0; --steps) {
    sum += link->value;
    link = link->next[(steps * steps * 0x9e3779b97f4a7c15 >> 60) & cycle_mask];
  }
  return sum;
}

struct Record {
  struct Record* next;
  uint64_t fields[30];
};

static uint64_t walk_lists(size_t size, size_t rounds) {
  static struct Record* heads[kLists];
  for (size_t at = 0; at < size; ++at) {
    struct Record* record = calloc(1, sizeof *record);
    struct Record** head = &heads[next_random() % kLists];
    record->fields[0] = record->fields[20] = at;
    record->next = *head;
    *head = record;
  }
  uint64_t sum = 0;
  for (size_t list = 0; list < kLists * rounds; ++list) {
    for (const struct Record* it = heads[list % kLists]; it != NULL; it = it->next)
      sum += it->fields[0] ^ it->fields[20] << 1;
  }
  return sum;
}

static uint64_t probe(size_t size, size_t rounds) {
  uint64_t* table = malloc(size * sizeof *table);
  uint64_t* keys = malloc(size * sizeof *keys);
  for (size_t at = 0; at < size; ++at) table[at] = keys[at] = next_random();
  uint64_t sum = 0;
  for (size_t round = 0; round < rounds; ++round) {
    for (size_t at = 0; at < size; ++at) {
      for (uint64_t found = table[(keys[at] + round) * 0x9e3779b97f4a7c15 % size]; found % 2 != 0;
           found /= 2)
        ++sum;
    }
  }
  free(keys);
  free(table);
  return sum;
}

int main(int argc, char** argv) {
  const char* mode = argc == 4 && atol(argv[2]) > 0 ? argv[1] : "";
  const size_t size = argc == 4 ? (size_t)atol(argv[2]) : 0;
  const size_t rounds = argc == 4 ? (size_t)atol(argv[3]) : 0;
  uint64_t sum = 0;
  if (strcmp(mode, "chain") == 0) {
    sum = follow(make_cycles(size, 1), size * rounds, 0);
  } else if (strcmp(mode, "restless") == 0) {
    sum = follow(make_cycles(size, 4), size * rounds, 3);
  } else if (strcmp(mode, "lists") == 0) {
    sum = walk_lists(size, rounds);
  } else if (strcmp(mode, "probe") == 0) {
    sum = probe(size, rounds);
  } else {
    fputs("usage: scattered chain|restless|lists|probe SIZE ROUNDS\n", stderr);
    return 2;
  }
  printf("%lu\n", sum);
}
