// A sighting is one piece of evidence that a part of a site's objects has a certain type. This says
// how sightings are found at an allocation, and how a type is chosen from them.
#pragma once

#include <string>

#include "program/types/type_finder.h"
#include "program/types/type_system.h"

namespace refprof {

/// What shows a type, strongest first.
enum class Witness : uint8_t {
  /// The allocator's code was merged with that for another type, so it says nothing true.
  merged_code,
  /// A template that allocates nothing else, such as std::allocator<T>.
  allocator,
  /// The address that the allocator returned went to a pointer of this type.
  result,
  /// An instruction reached the objects through such a pointer.
  access,
  /// The function that allocates returns such a pointer, which may be to something else.
  hint
};

struct Sighting {
  /// Never an array, but its element.
  Die type;
  /// Where in the object the type starts.
  int64_t offset = 0;
  Witness witness = Witness::hint;
  /// For the user, to follow the word "from": "the type of its allocator".
  std::string source;
  /// Null unless the witness is an access.
  const OffsetUse* use = nullptr;
  /// The bytes that allocator wrappers had skipped before they returned the address.
  int64_t skipped_bytes = 0;
};

/// The types that a program gives to a new block, found by following its address.
/// `calls` go from the call of the allocator outwards.
std::vector<Sighting> sight_at_allocation(TypeSystem& types, std::span<const PcId> calls);

/// Gives the one type that fits, or says why there is none.
/// The evidence must leave out the uses by the C library, which copies without regard to fields.
FoundType judge(TypeSystem& types, const HeapEvidence& evidence, std::vector<Sighting> sightings);

}  // namespace refprof
