// mempools STEP...: makes Valgrind's requests for custom allocators, at offsets from kBase.
// A step is a name and up to four numbers, such as "alloc 1 64 256"; a pool's name is a number.

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

enum { kBase = 0x10000000 };

static void take(const char* step) {
  char name[16] = "";
  long a = 0;
  long b = 0;
  long c = 0;
  long d = 0;
  sscanf(step, "%15s %ld %ld %ld %ld", name, &a, &b, &c, &d);
  if (!strcmp(name, "create")) VALGRIND_CREATE_MEMPOOL_EXT(a, 0, 0, b);
  if (!strcmp(name, "destroy")) VALGRIND_DESTROY_MEMPOOL(a);
  if (!strcmp(name, "move")) VALGRIND_MOVE_MEMPOOL(a, b);
  if (!strcmp(name, "exists")) printf("%u", VALGRIND_MEMPOOL_EXISTS(a));
  if (!strcmp(name, "alloc")) VALGRIND_MEMPOOL_ALLOC(a, kBase + b, c);
  if (!strcmp(name, "free")) VALGRIND_MEMPOOL_FREE(a, kBase + b);
  if (!strcmp(name, "trim")) VALGRIND_MEMPOOL_TRIM(a, kBase + b, c);
  if (!strcmp(name, "change")) VALGRIND_MEMPOOL_CHANGE(a, kBase + b, kBase + c, d);
  if (!strcmp(name, "block")) VALGRIND_MALLOCLIKE_BLOCK(kBase + a, b, 0, 0);
  if (!strcmp(name, "resize")) VALGRIND_RESIZEINPLACE_BLOCK(kBase + a, b, c, 0);
  if (!strcmp(name, "unblock")) VALGRIND_FREELIKE_BLOCK(kBase + a, 0);
  if (!strcmp(name, "touch")) *(volatile char*)(kBase + a) = 1;
  // The child takes the rest of the steps.
  if (!strcmp(name, "fork") && fork() != 0) _exit(wait(NULL) < 0);
}

int main(int count, char** steps) {
  if (mmap((void*)kBase, 1 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
           -1, 0) == MAP_FAILED) {
    return 1;
  }
  for (int i = 1; i < count; ++i) take(steps[i]);
  return 0;
}
