// The Resolver's loop for sinks that need only elements, 16 accesses at a time with AVX-512.
#pragma once

#include <optional>

#include "program/objects/object_names.h"

namespace refprof {

/// An access point is one word here: its PcId in the high bits, and these flags.
struct WidePoint {
  static constexpr uint32_t kKept = 1;
  static constexpr uint32_t kStore = 2;
  static constexpr uint32_t kUnseen = 4;
  static constexpr uint32_t kPrefetch = 8;
  static constexpr int kPcShift = kObjectBits - 32;
};

inline constexpr size_t kMostWideAccesses = 768;
/// So many elements after the last one may be overwritten.
inline constexpr size_t kWideSpareElements = 8;

/// Where the element and the address of each kept access go.
struct WideOutput {
  Element* elements;
  uint64_t* addresses;
};

struct WideCounts {
  uint32_t elements = 0;
  uint32_t stores = 0;
  bool has_unseen_point = false;
};

/// Writes the elements of the accesses that are kept. Returns nothing, and leaves `objects` as it
/// was, if the plain loop must take over: for an undefined point, a prefetch, a far address or a
/// huge heap.
std::optional<WideCounts> resolve_wide(std::span<const Access> accesses,
                                       std::span<const uint32_t> points,
                                       const AddressSpace::Finder& finder, bool keeps_stack,
                                       ObjectNames& objects, WideOutput out);

}  // namespace refprof
