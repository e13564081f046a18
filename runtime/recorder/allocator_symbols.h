// SPDX-License-Identifier: GPL-2.0-or-later
// Where the allocator's functions begin, and whether a sanitizer has taken the allocator's place.
#pragma once

#include "abi/allocator_names.h"
#include "core.h"

void allocator_symbols_add(const DebugInfo* module);
void allocator_symbols_remove(Addr start, SizeT size_bytes);
/// NULL if none begins there. It lives as long as its module's code.
const AllocatorFunction* allocator_function_at(Addr address);
