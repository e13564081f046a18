// Recognises programs that may be wrappers around another, as `env` and `time` are.
#pragma once

#include <filesystem>

namespace refprof {

/// A guess from the program's code, which may be wrong either way. True for a script.
bool can_start_programs(const std::filesystem::path& program);

}  // namespace refprof
