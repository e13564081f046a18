// SPDX-License-Identifier: GPL-2.0-or-later
// Tells which x87 instructions can give other results under Valgrind, whose registers have 64 bits.
#pragma once

#include "core.h"

enum { kX87NumberBytes = 10 };

/// False for instructions that only control the unit, or that are exact for doubles.
Bool x87_needs_80_bits(const UChar* code, UInt length);
/// Call this for each 80-bit number that is loaded. It flags the ring unless a double can hold the
/// number, so a program that merely passes a double around as a long double gets no warning.
void x87_on_load(const UChar* number);
