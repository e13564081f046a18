// A program can reach its allocator past this library's functions: by a call such as `sdallocx`,
// by `dlsym`, or from a library that was opened with RTLD_DEEPBIND or `dlmopen`. So each of the
// allocator's functions that takes a block gets a detour, which serves pooled blocks.
//
// The detour's address replaces the function's in the allocator's table of symbols, where every
// later look-up finds it, and in the words that the loader has already filled. No code is changed
// and no name is added, so a program that probes for an allocator finds what it finds natively.
#pragma once

#include "abi/functions.h"

namespace refprof::pools {

/// Must run before any module's constructor could keep an address. False if the system forbids it.
bool install_detours();

/// Returns the function that a look-up would have given without detours.
Word without_detour(Word function);

}  // namespace refprof::pools
