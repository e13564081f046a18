// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Answers the program's requests: those of refprof/annotations.h, and Valgrind's for allocators.

#include "core.h"

Bool annotations_handle(ThreadId thread, UWord* words, UWord* result);
