// Another preloaded library. It allocates inside `dlsym`, as older C libraries do, and in fork
// handlers that it registers before the pools have started. Its `getrlimit` needs its constructor.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char* early;
static void* volatile blocks[4096];

void* dlsym(void* restrict handle, const char* restrict name) {
  static int has_allocated;
  if (!has_allocated++) early = strcpy(calloc(1, 32), "early");
  void* (*real)(void*, const char*) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
  return real(handle, name);
}

/// Enough to need the heap's lock.
static void churn(void) {
  for (int i = 0; i < 4096; ++i) blocks[i] = malloc(200);
  for (int i = 0; i < 4096; ++i) free(blocks[i]);
}

static int (*next_getrlimit)(int, void*);
int getrlimit(int resource, void* limit) { return next_getrlimit(resource, limit); }

__attribute__((constructor)) static void on_load(void) {
  pthread_atfork(churn, churn, churn);
  next_getrlimit = dlvsym(RTLD_NEXT, "getrlimit", "GLIBC_2.2.5");
}

__attribute__((destructor)) static void on_unload(void) {
  if (malloc_usable_size(early) < 32) abort();
  early = realloc(early, 5000);
  printf(" %s", early);
  free(early);
}
