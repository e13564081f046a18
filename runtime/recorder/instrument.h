// SPDX-License-Identifier: GPL-2.0-or-later
// Adds the recording code to each superblock that Valgrind translates.
#pragma once

#include "core.h"

/// A copy of the superblock at `start` that also writes its accesses to the ring and reports
/// entries to and returns from the allocator.
IRSB* instrument_block(const IRSB* original, Addr start);
