// Loops whose nesting is known. IN(n) marks a place whose innermost loop has the number n, and
// IN(0) a place in no loop.
#include <stdlib.h>

volatile int marks[32];
volatile int input;

// The immediate tells the test that the instruction is a mark, and keeps marks from being merged.
#define IN(loop) \
  __asm__ volatile("movl $%c1, %0" : "=m"(marks[loop]) : "i"(0x5a000000 + (loop)*0x1000 + __LINE__))
#define FUNCTION __attribute__((noinline)) void

FUNCTION nested(void) {
  IN(0);
  while (input) {
    IN(1);
    while (input) {
      IN(2);
      do {
        IN(3);
      } while (input);
      IN(2);
    }
    IN(1);
  }
  IN(0);
}

FUNCTION sequential(void) {
  while (input) IN(4);
  IN(0);
  for (; input; input = 1) {
    if (input == 7) {
      IN(0);
      return;
    }
    IN(5);
  }
  IN(0);
}

#define CASE(value, loop) \
  case value:             \
    IN(loop);             \
    input = (value)*3;    \
    break

// gcc may copy the test of a `while` into a case, which makes two nested loops of one.
FUNCTION switches(void) {
  do {
    IN(6);
    switch (input) {
      CASE(1, 6);
      CASE(2, 6);
      CASE(3, 6);
      CASE(4, 6);
      case 5:
        do {
          IN(7);
        } while (input);
        break;
      case 6:
        IN(0);
        return;
    }
  } while (input);
  IN(0);
  do {
    IN(8);
    switch (input) {
      CASE(1, 8);
      CASE(2, 8);
      CASE(3, 8);
      CASE(4, 8);
      CASE(5, 8);
      CASE(6, 8);
    }
  } while (input);
  IN(0);
}

__attribute__((cold)) FUNCTION rarely(void) { IN(0); }

// The first path goes after the `ret`, and gcc moves the second to cold_paths.cold.
FUNCTION cold_paths(void) {
  while (input) {
    IN(9);
    if (__builtin_expect(input == 3, 0)) IN(9);
    if (input == 4) {
      rarely();
      IN(9);
    }
    IN(9);
  }
  IN(0);
}

__attribute__((noreturn)) FUNCTION die(void) { exit(input); }

// Were these calls to return, control would fall into the loop.
FUNCTION calls_that_never_return(void) {
  if (input == 1) goto again;
  IN(0);
  abort();
again:
  IN(10);
  if (input == 2) {
    IN(0);
    die();
  }
  if (input) goto again;
  IN(0);
}

FUNCTION recursive(void) {
  IN(0);
  if (input) recursive();
  IN(0);
}

FUNCTION pong(void);
FUNCTION ping(void) {
  IN(0);
  if (input) pong();
}
FUNCTION pong(void) {
  IN(0);
  if (input) ping();
}

FUNCTION two_entries(void) {
  IN(0);
  if (input) goto second;
first:
  IN(11);
second:
  IN(11);
  if (input) goto first;
  IN(0);
}

FUNCTION computed_goto(void) {
  static void* const labels[] = {&&one, &&two, &&end};
  IN(0);
  goto* labels[input];
one:
  IN(12);
  goto* labels[input];
two:
  IN(12);
  goto* labels[input];
end:
  IN(0);
}

int main(void) { return 0; }
