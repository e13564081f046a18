// SPDX-License-Identifier: GPL-2.0-or-later
// The heap blocks that the recorder must remember: those that could hold a stack and, for the sake
// of forked children, all.
#pragma once

#include "core.h"

void blocks_init(void);
void blocks_add(Addr start, SizeT size_bytes, UInt call_stack);
void blocks_remove(Addr start);
/// The start of the block that holds the address, if it could hold a stack; else 0.
Addr blocks_large_one_at(Addr address);
void blocks_report_inherited(void);
