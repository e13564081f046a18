// Is much quicker if mimalloc is loaded, whatever else the machine does. It adds its input to the
// file `runs`, and prints whether a child would inherit mimalloc.
// usage: sleeper quiet | tells | times
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
  const int has_mimalloc = dlsym(RTLD_DEFAULT, "mi_malloc") != NULL;
  char line[16] = {0};
  FILE* runs = fopen("runs", "a");
  if (argc != 2 || runs == NULL || read(STDIN_FILENO, line, 4) < 0) return 1;
  fprintf(runs, "%s", line);
  fclose(runs);
  usleep(has_mimalloc ? 1000 : 200000);
  if (strcmp(argv[1], "tells") == 0) puts(has_mimalloc ? "mimalloc" : "glibc");
  if (strcmp(argv[1], "times") == 0) printf("process %d\n", getpid());
  fflush(stdout);
  return system("! grep -q mimalloc /proc/self/maps") == 0 ? 0 : 3;
}
