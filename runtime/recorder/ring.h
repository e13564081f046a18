// SPDX-License-Identifier: GPL-2.0-or-later
// The writing end of the ring. Translated code appends accesses itself, and keeps the cursor in a
// register meanwhile: call these functions only before or after the accesses of a superblock.
#pragma once

#include "abi/ring_format.h"
#include "core.h"

/// The room that is left when the cursor has not passed the limit.
enum { kMaxAccessesPerBlock = 2048 };

extern struct Ring* ring;
/// Translated code calls ring_make_room when the cursor is beyond this.
extern Addr ring_limit;

/// Gives this process a private ring, in place of any that it inherited.
void ring_reset(void);
/// Replaces the private ring by a shared one, and repeats the definitions. False if refprof is
/// gone.
Bool ring_connect(Int meeting_socket);
void ring_make_room(void);
/// While muted, accesses are thrown away. Control records still pass.
void ring_mute(Bool mute);
void ring_write(enum ControlKind kind, const ULong* words, UInt word_count);
/// For a record that later ones refer to, so that a forked child needs it too.
void ring_define(enum ControlKind kind, const ULong* words, UInt word_count);

#define RING_CALL(function, kind, ...)          \
  do {                                          \
    const ULong payload[] = {__VA_ARGS__};      \
    function(kind, payload, COUNT_OF(payload)); \
  } while (0)
#define RING_WRITE(...) RING_CALL(ring_write, __VA_ARGS__)
#define RING_DEFINE(...) RING_CALL(ring_define, __VA_ARGS__)
