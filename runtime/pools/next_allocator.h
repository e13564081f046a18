// The allocator that the program would use without this library.
#pragma once

#include <atomic>

#include "abi/contract.h"
#include "abi/functions.h"

#pragma GCC visibility push(hidden)
namespace refprof::pools {

/// Callable from the first instruction of the process on. The entry stubs jump through it.
extern std::array<std::atomic<Entry>, kFunctionCount> next_entries asm("refprof_next");

inline Word call_next(Function function, Word a, Word b = 0, Word c = 0) {
  return next_entries[function].load(std::memory_order_relaxed)(a, b, c);
}

/// Whether the program or an earlier library defines a C function of the allocator. A pooled block
/// could then reach a `free` that does not know it.
bool allocator_is_replaced();

/// The name of the allocator's library, or null if it is the C library.
const char* other_allocator();

/// Whether `new` and `delete` are only other names for `malloc` and `free`. If the program has its
/// own, each must see every call, and so must the standard forms that call them.
bool operators_are_standard();

using BlockSizes = std::array<uint16_t, kMaxPooledBytes / kPoolAlignment>;
/// An allocator may promise how large a block will be, as `nallocx` does, and a program may then
/// use all of it. So these are the allocator's own sizes, if it tells them.
BlockSizes promised_block_sizes();

}  // namespace refprof::pools
#pragma GCC visibility pop
