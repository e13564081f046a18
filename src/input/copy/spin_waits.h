// Recognises the load of a loop that only waits for another thread. How often it runs is a matter
// of timing and says nothing of the program's data, so it is not recorded.
#pragma once

#include <span>

#include "input/copy/instruction.h"
#include "input/copy/program_code.h"

namespace refprof::native {

/// `rest` is the load and what follows it in its fragment, which lies in `mapping`.
bool is_spin_wait(std::span<const Instruction> rest, const CodeBytes& mapping,
                  ProgramCode& program);

}  // namespace refprof::native
