// Writes and reads plan files (docs/formats.md), and the memory budget in their notes.
#pragma once

#include <filesystem>
#include <string>

#include "features/run/plan.h"

namespace refprof {

/// Fails if the plan is past a limit of the format.
std::string plan_as_text(const Plan& plan);

/// `name` is for messages.
Plan plan_from_text(std::string_view text, const std::string& name);
Plan read_plan(const std::filesystem::path& path);

/// A plan states in one of its notes by how many percent it may make a program's peak memory grow.
inline constexpr double kDefaultMemoryPercent = 10;
std::string memory_budget_note(double percent);
/// Returns the default if no note states a budget.
double memory_percent_of(const Plan& plan);

}  // namespace refprof
