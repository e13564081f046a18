// SPDX-License-Identifier: GPL-2.0-or-later
// Answers the program's requests: those of refprof/annotations.h, and Valgrind's for allocators.
#pragma once

#include "core.h"

Bool annotations_handle(ThreadId thread, UWord* words, UWord* result);
