// shop [FIRST_SHELF]: walks a list on the heap and a ring in a global array, and calls the C
// library. With REWORKED, one function has another name and one is inlined.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stock.h"

#ifdef EDITED
#line 100
#endif

enum { kShelves = 101 };
static int next_shelf[kShelves];
static long sales[1 << 16];
// Near the end of a page, strcmp would run other code.
static _Alignas(256) char names[2][16] = {"apples", "apricots"};

__attribute__((noinline)) static int go_round(int shelf, long steps) {
  // Without symbols, the copies of an unrolled load would each start at another shelf.
#pragma GCC unroll 1
  while (steps-- > 0) shelf = next_shelf[shelf];
  return shelf;
}

#ifndef REWORKED
__attribute__((noinline))
#endif
static void
sell(long item) {
  sales[item * 0x9e3779b97f4a7c15 >> 48] += item;
}

int main(int argc, char** argv) {
  for (int shelf = 0; shelf < kShelves; shelf++) next_shelf[shelf] = (shelf * 7 + 3) % kShelves;
  long sum = go_round(argc > 1 ? atoi(argv[1]) : 0, argc);
  const struct Item* stock = shuffled_stock(6000);
  for (long round = 0; round < 20; round++) {
    sum += stock_value(stock) + go_round(1, 20000 + argc);
    for (long item = 0; item < 5000; item++) sell(item);
    for (long at = 0; at < 500; at++) sum += strcmp(names[at % 2], names[round % 2]) < 0;
  }
  printf("%ld\n", sum + sales[argc]);
  return 0;
}
