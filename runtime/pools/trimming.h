// The pools give their spare memory back when the program asks its allocator to, and before it sets
// a limit that this memory would count against.
#pragma once

namespace refprof::pools {

/// Finds the functions now, as `dlsym` takes a lock, which the child of a fork may find taken.
void watch_limits();

}  // namespace refprof::pools
