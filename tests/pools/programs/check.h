#pragma once

// For the programs in C.

#include <stdio.h>
#include <stdlib.h>

#include "call_sites.h"

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), abort()))
