// Loads and unloads the libraries that its arguments name in turn, so that they reuse addresses.
#include <dlfcn.h>

#include "subject.h"

int main(int argc, char** argv) {
  REQUIRE(argc > 1);
  for (int round = 0; round < 100; ++round) {
    void* library = dlopen(argv[1 + round % (argc - 1)], RTLD_LAZY);
    REQUIRE(library != NULL);
    unsigned long (*compute)(long) = NULL;
    *(void**)&compute = dlsym(library, "compute");
    printf("%lu\n", compute(300000));
    REQUIRE(dlclose(library) == 0);
  }
  return 0;
}
