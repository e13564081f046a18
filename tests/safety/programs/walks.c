// walks NODES PLACE ENDING: builds 16 lists side by side, walks them, and ends as it is told.
// PLACE is "heap", "arena" (one block), or the address at which to map the nodes.
// ENDING is an exit status, or a signal's number with a minus sign.

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { kLists = 16, kWalks = 8 };

struct Parcel {
  struct Parcel* next;
  char address[120];
  long grams;
  char note[56];
};

static struct Parcel* lists[kLists];
static volatile long total;

static struct Parcel* take_space(const char* place, long count) {
  if (strcmp(place, "heap") == 0) return NULL;
  const size_t bytes = count * sizeof(struct Parcel);
  if (strcmp(place, "arena") == 0) return malloc(bytes);
  return mmap((void*)strtoul(place, NULL, 0), bytes, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

__attribute__((noinline)) void add(struct Parcel** list, struct Parcel* room, long grams) {
  struct Parcel* parcel = room != NULL ? room : malloc(sizeof *parcel);
  parcel->next = *list;
  parcel->grams = grams;
  *list = parcel;
}

__attribute__((noinline)) long weigh(const struct Parcel* parcel) {
  long grams = 0;
  for (; parcel != NULL; parcel = parcel->next) grams += parcel->grams;  // weighs
  return grams;
}

int main(int count, char** arguments) {
  if (count != 4) return 2;
  const long nodes = atol(arguments[1]);
  struct Parcel* space = take_space(arguments[2], nodes);
  for (long i = 0; i < nodes; ++i) {
    add(&lists[(i * i * 0x9e3779b97f4a7c15UL >> 40) % kLists], space ? space + i : NULL, i);
  }
  for (int i = 0; i < kWalks * kLists; ++i) total += weigh(lists[i % kLists]);
  const int ending = atoi(arguments[3]);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  if (ending < 0) {
    signal(-ending, SIG_DFL);
    raise(-ending);
  }
  return ending;
}
