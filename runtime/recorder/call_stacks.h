// SPDX-License-Identifier: GPL-2.0-or-later
// Numbers the call stacks that allocate.
#pragma once

#include "core.h"

/// The number of the running thread's call stack, which is defined in the ring if it is new.
/// The thread must be at the first instruction of a function.
UInt call_stacks_current(Addr stack_pointer);
/// Like `call_stacks_current`, for an annotation that has just run, which is the first entry.
UInt call_stacks_here(void);
/// Forgets all stacks. Call it when code is unloaded, as its addresses may be reused.
void call_stacks_forget(void);
