#pragma once

// Tells programs that may be wrappers around another, as `env` and `time` are.

#include <filesystem>

namespace refprof {

/// Judges by its code, so it may be wrong either way. A file that is not ELF counts as able to.
bool can_start_programs(const std::filesystem::path& program);

}  // namespace refprof
