// The check that the test programs in C make.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "call_sites.h"

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), abort()))
