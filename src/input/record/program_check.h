#pragma once

#include <string>

#include "base/process.h"

namespace refprof {

/// Fails with the cause unless the recorder can run the command's program; Valgrind would print
/// its refusal on the program's standard error. Returns the name to give Valgrind.
std::string check_program(const Command& command);

}  // namespace refprof
