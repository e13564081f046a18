// SPDX-License-Identifier: GPL-2.0-or-later
// The recorder's options, which refprof passes on the command line.
#pragma once

#include "abi/ring_format.h"
#include "core.h"

/// Nothing is dropped or coalesced.
extern Bool keep_stack;
/// A load of an address in mapped memory is followed by a record of that value.
extern Bool keep_values;
/// Each allocation comes with the registers and stack words that may name its owner.
extern Bool keep_registers;
/// Forked children, and the programs that `exec` starts, get rings of their own.
extern Bool follow_children;
/// REFPROF_START and REFPROF_STOP have an effect.
extern Bool obey_region_annotations;
/// By RegionRole; NULL for none.
extern const HChar* region_functions[kRegionRoleCount];
