// A library for plugin_host.c. Its builds differ in FACTOR alone, so their code has one layout.
#include "subject.h"

#ifndef FACTOR
#define FACTOR 1
#endif

static unsigned long base;

__attribute__((constructor)) static void start(void) { base = work(1000); }

unsigned long compute(long steps) { return base + work(steps) * FACTOR; }
