// It is built in many ways that the library cannot be loaded into. It prints its argument, and
// LD_PRELOAD for the argument `preloads`.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char** argv) {
  const char* word = argc > 1 ? argv[1] : "";
  if (strcmp(word, "preloads") == 0) word = getenv("LD_PRELOAD");
  char* copy = strdup(word != NULL ? word : "none");
  fputs(copy, stdout);
  free(copy);
}
