// A C program. It loads, uses and unloads each plugin that it is given.
#include <stdio.h>
#include <stdlib.h>

#include "call_sites.h"

#ifndef STATIC
#include <dlfcn.h>
#endif

#ifdef OWN_MALLOC
void* __libc_malloc(size_t bytes);
void* malloc(size_t size) { return __libc_malloc(size); }
#endif

int main(int argc, char** argv) {
  printf("%s=%d ", argc > 1 ? "host" : "alone", is_pooled(site(6, 8, 0, (Word)calloc, kNoHints)));
  while (*++argv != NULL) {
#ifndef STATIC
    void* plugin = dlopen(*argv, RTLD_NOW | RTLD_LOCAL);
    if (plugin == NULL) return puts(dlerror());
    ((void (*)(void))dlsym(plugin, "use_plugin"))();
    dlclose(plugin);
#endif
  }
  return 0;
}
