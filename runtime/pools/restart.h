// Gives a program another allocator, or sets one up for huge pages. Only the loader can do that, so
// the process is started once more before any of its code has run.
#pragma once

#include "abi/plan_parser.h"

namespace refprof::pools {

struct Foundation {
  /// A library's path; empty for the program's own allocator.
  QuotedText allocator;
  bool has_huge_pages = false;
  /// This library must see each allocation, so the allocator has to come after it.
  bool routes_allocations = false;
};

/// Returns in the restarted process, and if there is no need or no way to restart.
void restart_on(const Foundation& foundation, char** arguments, char** environment);

/// Blanks the variables that the restart added, so that no other program inherits them. Call it
/// once the allocator has read them.
void forget_restart();

}  // namespace refprof::pools
