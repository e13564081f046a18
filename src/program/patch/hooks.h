// Makes the code that prefetches for one of the program's instructions.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "program/patch/module_code.h"

namespace refprof::patch {

struct Hook {
  /// The instruction that it stands before. The flags are dead there.
  uint64_t at = 0;
  /// A `hook` step and those that belong to it.
  std::vector<LoopStep> steps;
};

/// An instruction that waits for memory.
struct Target {
  uint64_t pc = 0;
  /// From its address to each line that is to be prefetched.
  std::vector<int32_t> offsets{0};
  /// Loads that a run showed to come shortly before it, and to step through memory by so many
  /// bytes.
  absl::flat_hash_map<uint64_t, int64_t> strides;
};

/// Prefetches the address that the target visited `distance` visits later in the lap before.
std::optional<Hook> stream_hook(ModuleCode& code, const Target& target, uint32_t distance);

/// For `a[f(b[i])]`: loads `b[i + distance]` if that is in the same page, repeats `f`, and
/// prefetches. Nothing unless it can be shown that none of this can fault.
std::optional<Hook> look_ahead_hook(ModuleCode& code, const Target& target, uint32_t distance);

/// The address of an instruction's one plain operand in memory, if registers take part in it.
std::optional<native::Address> varying_address(const Instruction& it);
/// Takes one of `free`, and if it can, one of `cheap`.
Register take_register(Registers& free, Registers cheap);

/// An `add` step of the one instruction that `write` gives to an Assembler.
template <typename Write>
LoopStep added_step(Write write) {
  LoopStep step{.kind = LoopStep::Kind::add};
  native::Assembler out(step.code.data(), 0, 0);
  write(out);
  step.length = static_cast<uint8_t>(out.offset());
  return step;
}

}  // namespace refprof::patch
