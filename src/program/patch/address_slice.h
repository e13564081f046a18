// The instructions that turn a load of `b[i]` into the address `a[f(b[i])]`, if it is safe to run
// them early and on another element of `b`.
#pragma once

#include "program/patch/hooks.h"

namespace refprof::patch {

struct SliceStep {
  const Instruction* instruction = nullptr;
  /// Not 0 for a load that is to be moved ahead.
  int64_t stride = 0;
  /// What it and the steps after it still need.
  Registers needed = 0;
};

/// Each load in it has an address that the program is about to use itself, or lies in the module or
/// the stack frame. A division still needs a guard. Empty if there is no such slice.
std::vector<SliceStep> address_slice(ModuleCode& code, const Target& target);

bool is_division(const Instruction& it);

}  // namespace refprof::patch
