// SPDX-License-Identifier: GPL-2.0-or-later
// The pools that the program announces, and their objects. They behave as Memcheck's manual says.
// A pool is named by an address, and 0 is the pool of Valgrind's MALLOCLIKE blocks.
#pragma once

#include "core.h"

/// What the end of an object does to the objects that lie inside it.
typedef enum { kInnerObjectsEnd, kInnerObjectsStay } InnerObjects;

void pools_init(void);
/// `flags` are those of VALGRIND_CREATE_MEMPOOL_EXT.
void pools_create(Addr pool, UWord flags);
Bool pools_exist(Addr pool);
void pools_destroy(Addr pool, InnerObjects inner);
void pools_rename(Addr old_name, Addr new_name);

/// The pool need not have been created.
void pools_allocate(Addr pool, Addr start, SizeT size_bytes);
void pools_free(Addr pool, Addr start, InnerObjects inner);
/// Moves or resizes an object. Those inside it stay.
void pools_change(Addr pool, Addr old_start, Addr start, SizeT size_bytes);
/// Cuts each object down to its part within the range.
void pools_trim(Addr pool, Addr start, SizeT size_bytes);

void pools_report_inherited(void);
