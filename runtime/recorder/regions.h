// SPDX-License-Identifier: GPL-2.0-or-later
// Tells the reader when references count, by the functions that the user named.
#pragma once

#include "core.h"

/// Translated code calls regions_on_return when a return leaves the stack pointer above this.
extern Addr regions_watched_stack_pointer;

void regions_init(void);
void regions_add_module(const DebugInfo* module);
void regions_remove_module(Addr start, SizeT size_bytes);
/// A bit for each RegionRole of the function that begins here.
UWord regions_roles_at(Addr address);
void regions_on_entry(UWord roles, Addr stack_pointer);
void regions_on_return(void);
void regions_set_started(Bool is_started);
void regions_switch_thread(ThreadId thread);
void regions_forget_thread(ThreadId thread);
void regions_report_inherited(void);
