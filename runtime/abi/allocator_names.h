// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later
// The entry points of the C and C++ libraries, mimalloc, jemalloc and tcmalloc, by their names:
// what each does, and what its arguments mean.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  kNotAllocator,
  /// Returns a block. It frees the old one, if it has one, unless it fails.
  kReturnsBlock,
  /// Like kReturnsBlock, but the old block is freed on failure too.
  kAlwaysFreesOld,
  /// Returns the old block with a new size, or null if it stays as it was.
  kResizesInPlace,
  /// Returns the size that the old block now has.
  kReturnsNewSize,
  /// Returns 0, and stores the block where the first argument points.
  kStoresBlock,
  /// Like kStoresBlock, and the old block is read from there too.
  kReplacesStoredBlock,
  kFreesBlock,
  /// What it allocates belongs to the allocator.
  kCreatesHeap,
  /// These three take a heap of mimalloc.
  kDestroysHeap,
  kMergesHeap,
  kSetsDefaultHeap,
} AllocatorAction;

/// Members that name an argument count from 1, and 0 is none.
typedef struct {
  AllocatorAction action;
  uint8_t old_block;
  /// The block's size is the product of the size and count arguments that the function has.
  uint8_t size;
  uint8_t count;
  /// If not 0, the block is a copy of a text, whose characters have this many bytes.
  uint8_t character_bytes;
  /// It allocates only if this argument is null.
  uint8_t buffer;
  uint8_t heap;
  /// It has no standard name, so a preloaded allocator is not given its calls.
  bool is_private;
  /// It is an operator new in the executable, where no library can replace it.
  bool is_own_new;
} AllocatorFunction;

/// By Sanitizer. The run-time library of AddressSanitizer has the last two as well.
#define REFPROF_SANITIZER_FUNCTIONS \
  "__asan_init", "__tsan_init", "__msan_init", "__lsan_do_leak_check", "__ubsan_handle_add_overflow"

/// The prefixes `mi_` and `tc_` are common, so they count only in a module that has the library.
typedef struct {
  bool is_executable;
  bool has_mimalloc;
  bool has_tcmalloc;
} AllocatorModule;

/// Must see every function of a module before `allocator_function_named` is asked about any.
void allocator_names_survey(const char* name, AllocatorModule* module);
AllocatorFunction allocator_function_named(const char* name, const AllocatorModule* module);

#ifdef __cplusplus
}
#endif
