// Decides which of the sighted types a site's objects have.
#pragma once

#include <vector>

#include "program/types/sighting.h"

namespace refprof {

/// Gives the one type that fits, or says why there is none.
/// The evidence must leave out the uses by the C library, which copies without regard to fields.
FoundType judge(TypeSystem& types, const HeapEvidence& evidence, std::vector<Sighting> sightings);

}  // namespace refprof
