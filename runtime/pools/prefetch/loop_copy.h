// Writes the three versions of a loop, and the code that chooses among them. The copy makes no call
// of the program's: it leaves for the original, so no return address ever points into it.
#pragma once

#include <span>

#include "pools/prefetch/entries.h"

namespace refprof::prefetch {

struct LoopCopy {
  /// For `_dl_find_object`.
  char* unwind_table;
  /// They last until the next loop is copied.
  std::span<const Entry> entries;
};

/// Whether the bytes that each entry replaces are all in the copy.
bool has_whole_entries(std::span<const LoopStep> steps);

/// A whole number of pages.
size_t room_for(std::span<const LoopStep> steps);
/// `room` is zeroed, and within 2 GiB of all of the module. Only one thread may copy at a time.
LoopCopy copy_loop(std::span<const LoopStep> steps, uint32_t slot, uint64_t load_bias, char* room);

}  // namespace refprof::prefetch
