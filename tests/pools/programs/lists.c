// Builds lists side by side and walks them, which gains from a plan. The build says how nodes are
// made and ended. It prints whether they were pooled.
#include <stdio.h>
#include <stdlib.h>

#include "call_sites.h"

void sdallocx(void* block, size_t bytes, int flags);
void* mi_malloc(size_t bytes);
size_t odd_header_of(void* block);

struct node {
  struct node* next;
  long key;
};

static struct list { struct node *first, *last; } lists[100];

__attribute__((noinline)) void append(struct list* list, long key) {
  struct node* node = MAKE(sizeof *node);
  *node = (struct node){NULL, key};
  *(list->last != NULL ? &list->last->next : &list->first) = node;
  list->last = node;
}

int main(void) {
  for (long key = 0; key < 6000; ++key) append(&lists[rand() % 100], key);
  volatile long sum = 0;
  for (int i = 0; i < 1000; ++i) {
    for (struct node* node = lists[i % 100].first; node != NULL; node = node->next)
      sum += node->key;
  }
  struct node* node = lists[0].first;
  printf("pooled=%d", is_pooled((Word)node));
  END;
}
