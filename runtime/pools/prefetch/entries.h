// The jumps that lead from the program's code into the copies of its loops.
#pragma once

#include <span>

#include "abi/loop_steps.h"

#pragma GCC visibility push(hidden)
namespace refprof::prefetch {

struct Entry {
  uint64_t from;
  uint64_t to;
};

/// No thread may be running that code. False if the system forbids the change.
bool write_entries(uint32_t loop_number, std::span<const Entry> entries);

/// Lets `remove_entries` work. Without this a program is spared its system calls.
void allow_removal();
/// Gives the loop its own bytes back, for good, if the process has one thread.
void remove_entries(uint32_t loop_slot);

}  // namespace refprof::prefetch
#pragma GCC visibility pop
