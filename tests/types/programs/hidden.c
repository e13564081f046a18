// Defines what records.c only declares, and another `struct Twin`.
#include "oracle.h"

struct Hidden {
  long key;
  struct Hidden* next;
  float weight;
} first_hidden;

struct Twin {
  double other;
} other_twin;

size_t hidden_bytes(void) { return sizeof(struct Hidden); }

void expect_hidden(void) {
  OBJECT("hidden", "Hidden", struct Hidden);
  FIELD(struct Hidden, next, "struct Hidden* next");
  FIELD(struct Hidden, weight, "float weight");
}
