#pragma once

// Whether the preloaded library could serve the program with these modules, and which calls.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "program/code/callees.h"
#include "program/objects/code_map.h"
#include "program/objects/object_names.h"

namespace refprof {

/// Why it could not, if it could not. That includes the causes below.
std::optional<std::string> why_no_preloading(const std::vector<Module>& modules);

/// Why the program's allocator would not tolerate pooled blocks, if it would not.
std::optional<std::string> why_pools_stay_off(const std::vector<Module>& modules);

/// Tells the contexts that allocate by a call which the library never sees, such as `mallocx`.
class PrivateCalls {
 public:
  bool include(const AllocationContext& context, const CodeMap& code);

 private:
  std::map<std::string, std::optional<Callees>> by_identity_;
};

}  // namespace refprof
