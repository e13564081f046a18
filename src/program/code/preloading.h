// Tells whether the preloaded pool library could serve a recorded program, and which of its calls.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "program/code/callees.h"
#include "program/objects/code_map.h"
#include "program/objects/object_names.h"

namespace refprof {

/// Why the library cannot replace the program's allocator, as when it is linked statically.
std::optional<std::string> why_library_cannot_load(const std::vector<Module>& modules);

/// Why the program's allocator would not tolerate pooled blocks, if it would not.
std::optional<std::string> why_pools_stay_off(const std::vector<Module>& modules);

/// Either of the causes above, or nothing if the pools can serve the program.
std::optional<std::string> why_no_preloading(const std::vector<Module>& modules);

/// Recognises the contexts that allocate by a call which the library never sees, such as `mallocx`.
class PrivateCalls {
 public:
  bool include(const AllocationContext& context, const CodeMap& code);

 private:
  std::map<std::string, std::optional<Callees>> by_identity_;
  /// By module identity and offset. A recursion has many contexts that end in one call.
  std::map<std::pair<std::string, uint64_t>, bool> is_private_;
};

/// The library does nothing at all beside a sanitizer's allocator.
bool has_sanitizer(const std::vector<Module>& modules);
/// Whether the program may limit its own system calls, and be killed for those of a stream.
bool may_filter_calls(const std::vector<Module>& modules);
/// Whether a library other than the C library has a `malloc`.
bool has_other_allocator(const std::vector<Module>& modules);

}  // namespace refprof
