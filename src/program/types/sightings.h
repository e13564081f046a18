#pragma once

#include <string>
#include <vector>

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

/// The program takes a part of a site's objects to be of a type.
struct Sighting {
  /// Not an array.
  Die type;
  /// Where in the object it starts.
  int64_t offset = 0;
  Witness witness = Witness::hint;
  /// To follow "from": "the pointer `order` that receives it".
  std::string source;
  /// Only for an access.
  const OffsetUse* use = nullptr;
  /// The bytes that allocator wrappers had skipped before they returned the address.
  int64_t skipped_bytes = 0;
};

/// Those that the code at the calls of the allocator gives.
std::vector<Sighting> sight_at_allocation(TypeSystem& types, const Catalog& catalog,
                                          std::span<const PcId> calls);

/// Those that the code at the accesses gives.
std::vector<Sighting> sight_at_accesses(TypeSystem& types, const Catalog& catalog,
                                        std::span<const OffsetUse> uses);

}  // namespace refprof
