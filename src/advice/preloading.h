#pragma once

// Whether the preloaded library could serve the program with these modules.

#include <optional>
#include <string>
#include <vector>

#include "objects/code_map.h"

namespace refprof {

/// Why it could not, if it could not. That includes the causes below.
std::optional<std::string> why_no_preloading(const std::vector<Module>& modules);

/// Why the program's allocator would not tolerate pooled blocks, if it would not.
std::optional<std::string> why_pools_stay_off(const std::vector<Module>& modules);

}  // namespace refprof
