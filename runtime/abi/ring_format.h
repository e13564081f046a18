// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later
// The shared memory between the recorder, which is C, and its reader.
//
// Each process, and each program that it becomes, sends one end of a new socket over the meeting
// socket that it inherited. The reader answers with the System V id of a new ring.
//
// The recorder fills the chunks in turn and sends one byte over a socket for each full one; the
// reader answers with one byte when that chunk may be reused. The ring is valid after every single
// store, so when the socket closes, for whatever reason, the reader also takes the open chunk.
#pragma once

#include <stdint.h>

#include "abi/hints.h"

enum {
  kRingChunkCount = 32,
  kRingAccessBytes = 12,
  kChunkAccessCapacityBytes = kRingAccessBytes * 32768,
  kChunkControlCapacityBytes = 128 * 1024,
};

/// The payload of each is a row of 64-bit words.
enum ControlKind {
  kControlAccessPoint,     // pc, size in bytes, RingAccessKind, is stack-relative
  kControlCallStack,       // for each call, its pc and the stack offset of its return address
  kControlThreadSwitch,    // thread
  kControlAllocation,      // start, size in bytes, call stack + BlockFlags, then all hints or none
  kControlFree,            // start
  kControlAllocatorCall,   // inside
  kControlStackBegin,      // start, size in bytes
  kControlStackEnd,        // start
  kControlModuleLoad,      // start of the code, bias, then the path padded with zeros
  kControlModuleUnload,    // start of the code
  kControlRegion,          // references count from here on
  kControlPoolAllocation,  // start, size in bytes, call stack + BlockFlags, pool, start replaced
  kControlPoolFree,        // start, pool, the objects inside it stay
};

enum RingAccessKind { kRingLoad, kRingStore, kRingValue, kRingPrefetch };

enum BlockFlag {
  kBlockFlagShift = 32,
  kBlockByPrivateCall = 1,
  kBlockInherited = 2,
  /// From here on, a bit for each hint that is an address in mapped memory.
  kMappedHintsShift = 48,
};

struct ControlHeader {
  uint16_t kind;
  uint16_t payload_words;
  /// How many of the chunk's accesses come before this record.
  uint32_t position;
};

struct RingChunk {
  /// In the open chunk, the cursor overrides this while it points into the chunk.
  uint32_t access_bytes;
  uint32_t control_bytes;
  char controls[kChunkControlCapacityBytes];
  char accesses[kChunkAccessCapacityBytes];
};

enum RegionRole { kStartAt, kStopAt, kInside, kRegionRoleCount };

enum Sanitizer {
  kAddressSanitizer,
  kThreadSanitizer,
  kMemorySanitizer,
  kLeakSanitizer,
  kUndefinedBehaviorSanitizer,
  kSanitizerCount
};

enum RingFlag {
  kRingFinished = 2,
  kRingInExec = 4,
  kRingForked = 8,
  kRingFoundAllocator = 16,
  kRingExecIsFollowed = 32,
  kRingIsForkedChild = 64,
  /// The program ran floating-point code that Valgrind computes differently from the processor.
  kRingComputedDifferently = 128,
  /// For each RegionRole, shifted by it.
  kRingFoundFunction = 0x100,
  kRingEnteredFunction = 0x1000,
  /// For each Sanitizer, shifted by it.
  kRingFoundSanitizer = 0x10000,
  // Only the native recorder sets these.
  kRingRanAnnotation = 0x800000,
  kRingSkippedCode = 0x1000000,
  kRingSkippedThreads = 0x2000000,
  kRingNeverNative = 0x4000000,
  kRingWasReleased = 0x8000000,
};

struct Ring {
  /// Where the next access goes, and where this ring is, both as the recorder's addresses.
  uint64_t cursor;
  uint64_t address;
  uint64_t flags;
  /// How the process ends, as its parent will see it.
  int32_t exit_code;
  int32_t signal;
  struct RingChunk chunks[kRingChunkCount];
};
