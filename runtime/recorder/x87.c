// SPDX-License-Identifier: GPL-2.0-or-later
// Sorts x87 instructions by their opcode and ModRM byte, and numbers by their bits.
#include "x87.h"

#include "ring.h"

/// REX, wait, a segment, or the size of the operand or the address.
static Bool is_x87_prefix(UChar byte) {
  return (byte & 0xf0) == 0x40 || byte == 0x9b || (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64;
}

static Bool is_constant_or_function(UChar operation) {
  return (operation >= 0xe9 && operation <= 0xed) ||  // fldl2t to fldln2
         (operation >= 0xf0 && operation <= 0xf3) ||  // f2xm1 to fpatan
         (operation >= 0xf9 && operation != 0xfc);    // fyl2xp1 to fcos, without frndint
}

Bool x87_needs_80_bits(const UChar* code, UInt length) {
  for (; length > 2 && is_x87_prefix(*code); --length) ++code;
  if (length < 2) return False;
  const Bool has_memory_operand = code[1] < 0xc0;
  const UInt extension = code[1] >> 3 & 7;
  switch (code[0]) {
    case 0xd8:
    case 0xdc:
    case 0xde:  // arithmetic, without the comparisons
      return extension != 2 && extension != 3;
    case 0xda:  // the same with an integer
      return has_memory_operand && extension != 2 && extension != 3;
    case 0xd9:
      return is_constant_or_function(code[1]);
    case 0xdf:  // loads of decimal numbers and of 64-bit integers
      return has_memory_operand && (extension == 4 || extension == 5);
    default:
      return False;
  }
}

void x87_on_load(const UChar* number) {
  enum { kExtraBits = 0x7ff, kBias = 0x3fff, kNotFinite = 0x7fff, kDoubleBias = 0x3ff };
  ULong significand = 0;
  VG_(memcpy)(&significand, number, sizeof significand);
  const Int exponent = (number[9] << 8 | number[8]) & kNotFinite;
  if (significand == 0 || exponent == kNotFinite) return;
  const Bool is_in_range = exponent > kBias - kDoubleBias && exponent <= kBias + kDoubleBias;
  if (!is_in_range || (significand & kExtraBits) != 0) ring->flags |= kRingComputedDifferently;
}
