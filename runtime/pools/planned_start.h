// The parts of a plan that must apply before any other code of the process runs.
#pragma once

namespace refprof::pools {

/// If the plan is sound and for this program, this gives it its allocator and patches its loops.
/// It leaves all other cases to be reported later. Returns whether the plan has pools for it.
bool start_early(const char* plan_path, char** arguments, char** environment);

}  // namespace refprof::pools
