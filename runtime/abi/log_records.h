// The records that the threads of a natively recorded program, and its supervisor, write to their
// logs. The reader merges the logs into one trace.
#pragma once

#include <cstdint>

namespace refprof::native {

/// The comments list the words that follow the header.
enum class RecordKind : uint16_t {
  // From a thread.
  accesses,        // none: it only announces accesses
  wrap,            // none: the next access is at the start of the ring
  gap,             // none
  call_stack,      // hash, then for each call its pc and the stack offset of its return address
  allocation,      // start, bytes, hash of the call stack, is private, heap, then all hints or none
  free,            // start
  may_free,        // start: a realloc has begun, and another thread may be given that block
  did_free,        // whether the block of may_free is gone
  heap_end,        // heap, whether its blocks are freed
  allocator_call,  // inside
  annotation,      // hash of the call stack, then the request's five words
  stack_move,      // stack pointer
  program_break,   // the end of the brk heap
  // From either.
  mapped,    // start, bytes
  unmapped,  // start, bytes
  sample,    // CPU ns, accesses, then the calls
  // From the supervisor.
  access_points,   // for each: pc, then bytes + (RingAccessKind << 32) + (is stack-relative << 40)
  module_load,     // start, bytes, bias, file bytes, then "identity path" padded with zeros
  module_unload,   // start
  unreadable,      // a path padded with zeros
  thread_begin,    // slot, stack pointer or 0
  thread_end,      // slot, the offset at which its accesses end
  stack,           // start, bytes
  found_on_stack,  // stack pointer, which may be anywhere in its stack
  all_unmapped,    // none: the mappings that follow are all there are
  pause_end,       // skipped accesses
  fork,            // the number of the child's image
};

struct RecordHeader {
  RecordKind kind;
  uint16_t payload_words;
  /// The offset in the thread's ring up to which its accesses come before this record.
  uint32_t accesses_end;
  /// Records are read in this order. One that other threads depend on draws a ticket, and has twice
  /// that plus 1. Any other has twice the next ticket, and so comes before that is used.
  uint64_t order;
};

inline constexpr uint64_t kHeaderWords = sizeof(RecordHeader) / 8;
inline constexpr uint64_t kMaxContextCalls = 12;
inline constexpr uint64_t kMaxSampleCalls = 24;

}  // namespace refprof::native
