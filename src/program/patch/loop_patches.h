// Puts hooks into the loops that hold them, as the steps of a plan.
#pragma once

#include <span>

#include "program/patch/hooks.h"

namespace refprof::patch {

/// A larger loop is patched only in the block of its hook.
inline constexpr size_t kMostCopiedInstructions = 300;

struct LoopPatch {
  /// Indices of its hooks. Progress is counted at the first.
  std::vector<size_t> hooks;
  std::vector<LoopStep> steps;
};

/// The hooks are in order of importance, and so are the patches, which share no instruction. A hook
/// that no entry can lead to is left out.
std::vector<LoopPatch> patch_loops(ModuleCode& code, std::span<const Hook> hooks);

}  // namespace refprof::patch
