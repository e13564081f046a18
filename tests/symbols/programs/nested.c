// Nested inline functions and variables of C, whose places the program prints.
#include "probe.h"

long table[100];
volatile int sink;

static INLINED int inner(void) { return PROBE("inner") + 1; }

static INLINED int middle(void) { return inner() + PROBE("middle"); }

static NOT_INLINED __attribute__((cold)) void rarely(void) { sink = 0; }

NOT_INLINED int outer(int count) {
  static int calls;
  if (count == 1) {
    rarely();
    sink = PROBE("cold");
  }
  sink = middle() + PROBE("outer");
  return print_address("table", table) + print_address("calls", &calls);
}

int main(int count, char** arguments) { return outer(count) == 0 || !arguments; }
