// Keeps the pools whole across a fork.
#pragma once

namespace refprof::pools {

/// Call it before any module's constructor runs. The first handlers lock last, after all the others
/// have run, which may allocate or wait for a thread that does.
void register_fork_handlers();

}  // namespace refprof::pools
