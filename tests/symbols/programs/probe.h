// Lets a program print its own addresses and lines, for the tests to compare with.
#pragma once

#include <stdio.h>

/// Prints "LABEL ADDRESS LINE" with an address inside the call and the line of the call.
#define PROBE(label) print_caller(label, __LINE__)

#define INLINED inline __attribute__((always_inline))
#define NOT_INLINED __attribute__((noinline))

static NOT_INLINED int print_caller(const char* label, int line) {
  return printf("%s %zu %d\n", label, (size_t)__builtin_return_address(0) - 1, line);
}

static NOT_INLINED int print_address(const char* label, const void* address) {
  return printf("%s %zu 0\n", label, (size_t)address);
}
