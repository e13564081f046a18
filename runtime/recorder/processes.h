// SPDX-License-Identifier: GPL-2.0-or-later
// Connects each process to refprof: at its start, after a fork and across an exec.
#pragma once

#include "core.h"

/// Takes over the two descriptors that the process was started with.
void processes_track(Int meeting_descriptor, Int log_descriptor);
void processes_before_system_call(ThreadId thread, UInt number, UWord* arguments, UInt count);
void processes_after_system_call(ThreadId thread, UInt number, UWord* arguments, UInt count,
                                 SysRes result);
