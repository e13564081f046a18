// jemalloc's `mallctl` and `mallctlbymib`, a few of whose queries are about blocks.
#pragma once

#include "pools/pooled_blocks.h"

#pragma GCC visibility push(hidden)
namespace refprof::pools {

/// Makes the call. A query about a pooled block gets the answer for a new native one of its size.
Word call_control(const BlockCall& call, std::array<Word, 6> arguments);

}  // namespace refprof::pools
#pragma GCC visibility pop
