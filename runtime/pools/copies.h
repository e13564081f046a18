// The copies of loops in this process. Unwinders find their tables as they find a module's.
#pragma once

#include "abi/functions.h"

namespace refprof::pools {

struct CopiedLoop {
  Word start;
  size_t size_bytes;
  char* unwind_table;
  /// An address in the original, and the load bias of its module.
  Word original;
  Word load_bias;
};

/// Makes the table, and gives `_dl_find_object` a detour as detours.h describes. False if the
/// system forbids that.
bool prepare_for_copies(size_t count);

/// For the loop of that number, in a module that has just been loaded: drops the copy for an
/// earlier load. False if that load is still there, as another file with the same content.
bool make_way_for_copy(uint32_t number, Word load_bias);
void add_copy(uint32_t number, const CopiedLoop& copy);

}  // namespace refprof::pools
