// Writes and reads .refprof files.
#pragma once

#include <filesystem>

#include "analysis/profile/profile.h"
#include "base/file.h"

namespace refprof {

void write_profile(const Profile& profile, File& file);

/// Every index in the result is in range, whatever the input was.
Profile read_profile(Input& input);
/// Also reads event counts from CSV.
Profile read_profile(const std::filesystem::path& path);

}  // namespace refprof
