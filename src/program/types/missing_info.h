#pragma once

// Tells the user why the debug info that a type needs is not there. Each result is a clause, and is
// empty if there is nothing to tell.

#include <string>

#include "program/types/type_finder.h"
#include "program/types/type_system.h"

namespace refprof {

/// For a module that has no debug info to read. It is never empty.
std::string why_module_lacks_info(TypeSystem& types, const Catalog& catalog, uint32_t module);

/// For the code that allocates or uses the objects: a file that changed, is gone or is damaged.
std::string problem_with_code(TypeSystem& types, const Catalog& catalog,
                              const HeapEvidence& evidence);

/// The same for any module that may define a type.
std::string problem_with_definitions(TypeSystem& types, const Catalog& catalog);

/// Says so if the user's function among the calls was built without debug info.
std::string lack_at_allocation(TypeSystem& types, const Catalog& catalog,
                               std::span<const PcId> calls);

}  // namespace refprof
