// Makes the list of items and walks it. With EDITED, the lines and all addresses have moved.
#include "stock.h"

#include <stdlib.h>

#ifdef EDITED
int unused_table[1001] = {1};
int unused_function(int index) { return unused_table[index] + unused_table[index / 2]; }
#line 40
#endif

struct Item* shuffled_stock(long count) {
  struct Item** items = calloc(count, sizeof(struct Item*));
  for (long at = 0; at < count; at++) {
    const long other = (long)((at * 0x9e3779b97f4a7c15 >> 32) % (at + 1));
    items[at] = items[other];
    items[other] = calloc(1, sizeof(struct Item));
  }
  struct Item* first = NULL;
  for (long at = 0; at < count; at++) {
    items[at]->next = first;
    items[at]->price = at;
    first = items[at];
  }
  free(items);
  return first;
}

long stock_value(const struct Item* first) {
  long sum = 0;
  for (const struct Item* item = first; item != NULL; item = item->next) sum += item->price;
  return sum;
}
