// The records of a drmemtrace, as trace_entry.h in DynamoRIO numbers them.
#pragma once

#include "base/bytes.h"

namespace refprof {

inline constexpr size_t kEntryBytes = 12;

enum EntryType : uint16_t {
  kEntryRead = 0,
  kEntryWrite = 1,
  kEntryDirectCall = 14,
  kEntryIndirectCall = 15,
  kEntryReturn = 16,
  kEntryBundle = 17,
  kEntryThread = 22,
  kEntryThreadExit = 23,
  kEntryProcess = 24,
  kEntryHeader = 25,
  kEntryFooter = 26,
  kEntryMarker = 28,
  /// The types up to here that are not named are prefetches, flushes and encodings.
  kEntryLast = 63,
};

/// A marker has its kind in place of a size.
enum MarkerKind : uint16_t {
  kMarkerTime = 2,
  kMarkerFunction = 4,
  kMarkerReturnAddress = 5,
  kMarkerArgument = 6,
  kMarkerResult = 7,
  kMarkerFileType = 9,
  kMarkerWindow = 14,
  kMarkerWarmUpEnd = 23,
  kMarkerSystemCallStart = 27,
  kMarkerSystemCallEnd = 28,
  kMarkerContextSwitchStart = 34,
  kMarkerContextSwitchEnd = 35,
  kMarkerInterruptStart = 43,
  kMarkerInterruptEnd = 44,
};

/// A filter leaves out the records that hit in a small cache. Old traces have one bit for both.
enum FileTypeBits : uint64_t {
  kFileFiltersInstructions = 0x80 | 0x1,
  kFileFiltersData = 0x100 | 0x1,
  /// The filters apply only from the start of each window to kMarkerWarmUpEnd.
  kFileHasWarmUp = 0x2000,
  /// The file has all threads that ran on one core.
  kFileIsOfCore = 0x10000,
};

struct DrmemtraceEntry {
  explicit DrmemtraceEntry(const char* bytes)
      : type(load<uint16_t>(bytes)),
        size(load<uint16_t>(bytes + 2)),
        value(load<uint64_t>(bytes + 4)) {}

  bool is_time() const { return type == kEntryMarker && size == kMarkerTime; }
  /// An instruction of size 0 only gives the PC of the next access.
  bool is_instruction() const {
    return (type >= 10 && type <= 16) || (type >= 29 && type <= 31) || type == 48 || type == 49;
  }

  uint16_t type;
  uint16_t size;
  uint64_t value;
};

}  // namespace refprof
