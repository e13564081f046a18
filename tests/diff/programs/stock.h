// The shop's list of items. With COMPACT, an item's busy fields share a cache line.
#pragma once

struct Item {
  struct Item* next;
#ifndef COMPACT
  char description[200];
#endif
  long price;
#ifdef COMPACT
  char description[200];
#endif
};

#ifdef REWORKED
#define stock_value value_of_stock
#endif

struct Item* shuffled_stock(long count);
long stock_value(const struct Item* first);
