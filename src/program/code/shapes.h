// An instruction's shape is a hash of what it does, which leaves out all that another build of the
// same source may change: addresses, constants and the choice of registers. It needs no symbols.
// The high half is of the instruction alone, and the low half also of the few that follow it.
// Stored profiles hold shapes and were cut by them, so a change needs a new kCutsVersion.
#pragma once

#include "program/code/loop_code.h"

namespace refprof {

constexpr uint32_t own_half_of(uint32_t shape) { return shape >> 16; }

/// Of the instruction that `code` starts with. It is never 0.
uint32_t shape_of(std::string_view code);

/// By PcId. Only instructions that were used get a mark, if their modules' files are still there.
std::vector<CodeMark> marks_of(const CodeMap& run, LoopCode& code);
void add_marks(Catalog& catalog, std::span<const CodeMark> marks);

}  // namespace refprof
