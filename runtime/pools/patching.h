// Puts a plan's loops into the modules of the process. A module is patched before any of its code
// has run, so no thread can be inside the bytes that change.
#pragma once

#include <string_view>

namespace refprof::pools {

/// Patches the modules that are loaded, and from now on those that `dlopen` loads. The text of the
/// plan has been checked, and the process has one thread.
void start_patching(std::string_view text, char** environment);

}  // namespace refprof::pools
