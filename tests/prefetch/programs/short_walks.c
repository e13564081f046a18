// Walks a list of two nodes very often, and says whether the code of that walk changed meanwhile.
// usage: short_walks WALKS
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Node {
  struct Node* next;
  long value;
};

__attribute__((noinline)) static long walk(const volatile struct Node* node) {
  long sum = 0;
  for (; node != NULL; node = node->next) sum += node->value;
  return sum;
}

int main(int argc, char** argv) {
  static struct Node nodes[2] = {{&nodes[1], 1}, {NULL, 2}};
  char before[32];
  const void* volatile code = (const void*)walk;
  memcpy(before, code, sizeof before);
  long sum = 0;
  for (long left = argc > 1 ? atol(argv[1]) : 0; left > 0; --left) sum += walk(nodes);
  printf("%ld %s\n", sum, memcmp(before, code, sizeof before) == 0 ? "same" : "changed");
}
