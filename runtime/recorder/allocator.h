// SPDX-License-Identifier: GPL-2.0-or-later
// Follows the calls of the program's own allocator. Only a thread's outermost call counts.
#pragma once

#include "allocator_symbols.h"

/// Translated code calls allocator_on_return when a return leaves the stack pointer above this.
extern Addr allocator_watched_stack_pointer;

void allocator_init(void);
void allocator_on_entry(const AllocatorFunction* function, Addr stack_pointer, UWord first,
                        UWord second, UWord third, UWord fourth);
void allocator_on_return(Addr stack_pointer, Addr target, UWord result);
void allocator_switch_thread(ThreadId thread);
void allocator_forget_thread(ThreadId thread);
Bool allocator_is_running(void);
