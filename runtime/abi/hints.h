// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later
// The hints: the places where a program may hold the owner of a new object, such as its container,
// on entry to the allocator. Traces and plans refer to them by position. The recorder is C.
#pragma once

// The callee-saved registers come first, as X(name, NAME).
#define REFPROF_REGISTER_HINTS(X) \
  X(rbx, RBX) X(rbp, RBP) X(r12, R12) X(r13, R13) X(r14, R14) X(r15, R15)

// Then come the consecutive stack words above the return address, as X(bytes above it).
#define REFPROF_STACK_HINTS(X) X(8) X(16) X(24) X(32) X(40) X(48) X(56) X(64) X(72) X(80)

#define REFPROF_HINT_ENUMERATOR(name, ...) kHint_##name,
#define REFPROF_STACK_HINT_ENUMERATOR(offset) kHint_sp##offset,
enum Hint {
  REFPROF_REGISTER_HINTS(REFPROF_HINT_ENUMERATOR) REFPROF_STACK_HINTS(REFPROF_STACK_HINT_ENUMERATOR)
      kHintCount
};
#undef REFPROF_HINT_ENUMERATOR
#undef REFPROF_STACK_HINT_ENUMERATOR
