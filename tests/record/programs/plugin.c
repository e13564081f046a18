// A library for the recorded program to load and unload.
#include <stdlib.h>

void* plugin_allocate(size_t size) { return malloc(size); }
