// SPDX-License-Identifier: GPL-2.0-or-later
// Reports the program's ELF files as they come and go, and has their symbols searched.
#pragma once

#include "core.h"

void modules_init(void);
/// Call it when Valgrind has read a file's symbols.
void modules_find_new(void);
void modules_on_unmap(Addr start, SizeT size_bytes);
