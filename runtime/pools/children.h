// The programs that this process starts inherit LD_PRELOAD. The library takes itself out of it for
// one that it cannot be loaded into, whose loader would complain or refuse to start it.
#pragma once

namespace refprof::pools {

/// With `warns`, the first such program that this process or its forks start is named in a warning.
void watch_children(bool warns);

}  // namespace refprof::pools
