// SPDX-License-Identifier: GPL-2.0-or-later
// The memory that serves as a stack: of threads, coroutines and signal handlers.
#pragma once

#include "core.h"

/// Translated code calls stacks_on_move when it loads the stack pointer with a value outside these.
extern Addr stacks_lowest_pointer;
extern SizeT stacks_pointer_count;

void stacks_track(void);
void stacks_on_move(Addr stack_pointer);
/// For a thread that is about to run for the first time. Returns an address in its stack.
Addr stacks_add_thread(ThreadId thread, Bool is_main);
/// Ends the stacks that overlap this memory.
void stacks_forget(Addr start, SizeT size_bytes);
void stacks_report_inherited(void);
