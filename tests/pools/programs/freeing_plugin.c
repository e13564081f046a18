// A library that frees, resizes and measures the program's blocks.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <malloc.h>

void plugin_free(void* block) { free(block); }
void* plugin_realloc(void* block, size_t bytes) { return realloc(block, bytes); }
size_t plugin_size(void* block) { return malloc_usable_size(block); }

/// It is looked up before `main`, where no relocation tells of it.
void* kept_free;
__attribute__((constructor)) static void keep(void) {
  kept_free = dlsym(RTLD_DEFAULT, "__libc_free");
}
