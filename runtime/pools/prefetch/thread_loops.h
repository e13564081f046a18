// What the patched loops keep for each thread, and the two routines that their code calls.
#pragma once

#include "abi/loop_tally.h"
#include "pools/prefetch/history.h"

#pragma GCC visibility push(hidden)
namespace refprof::prefetch {

/// The code of a loop reaches these through %fs. Zeros make it ask for its first orders.
struct LoopCounters {
  /// The code calls `on_count` when this falls below zero.
  int32_t visits;
  /// Above zero: the entries that still go to the plain version. 0 is the counted one. In the
  /// hooked one it counts entries, down from -1.
  int32_t rest;
};

/// A stream's cursor points to the next Visit for as long as it has this bit.
inline constexpr uint32_t kCursorBit = sizeof(Batch);

int32_t offset_of_counters(uint32_t loop_slot);
int32_t offset_of_cursor(uint32_t stream_slot);

/// Each takes a slot on the stack, and changes only the flags. They are as after comparing the
/// Version to run with `hooked`, or for a stream the number of its new batches with 1.
void on_count() asm("refprof_on_count");
void on_full_batch() asm("refprof_on_full_batch");

/// Call it once, before any loop runs. False if this system cannot run patched loops.
bool start_loops(uint32_t history_percent, LoopTally* tallies);
/// Returns the slot for that stream of a loop, counted from 0.
uint32_t add_stream(uint32_t loop_slot, uint32_t ordinal, uint32_t distance);

}  // namespace refprof::prefetch
#pragma GCC visibility pop
