// Tells the user why the debug info that a type needs is not there. Each result is a clause, and is
// empty if there is nothing to tell.
#pragma once

#include <string>

#include "program/types/type_finder.h"
#include "program/types/type_system.h"

namespace refprof {

/// Explains why a module has no debug info to read. The result is never empty.
std::string why_module_lacks_info(TypeSystem& types, uint32_t module);

/// Names a changed, missing or damaged file of the code that allocates or uses the objects.
std::string problem_with_code(TypeSystem& types, const HeapEvidence& evidence);

/// Names such a file of any module that may define a type.
std::string problem_with_definitions(TypeSystem& types);

/// Tells whether the user's function among the calls was built without debug info.
std::string lack_at_allocation(TypeSystem& types, std::span<const PcId> calls);

}  // namespace refprof
