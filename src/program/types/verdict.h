#pragma once

#include <vector>

#include "program/types/sightings.h"

namespace refprof {

/// Gives the one type that the sightings show and the run bears out, or says why there is none.
/// The evidence must lack the uses of the C library, which copies without regard to fields.
FoundType judge(TypeSystem& types, const HeapEvidence& evidence, std::vector<Sighting> sightings);

}  // namespace refprof
