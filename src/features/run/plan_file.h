#pragma once

#include <filesystem>
#include <string>

#include "features/run/plan.h"

namespace refprof {

/// The plan's file (docs/formats.md). Fails if the plan is past a limit of the format.
std::string plan_as_text(const Plan& plan);

/// `name` is for messages.
Plan plan_from_text(std::string_view text, const std::string& name);
Plan read_plan(const std::filesystem::path& path);

}  // namespace refprof
