#pragma once

// How much a plan may make a program's peak memory grow. A plan states it in one of its notes.

#include <string>

#include "features/run/plan.h"

namespace refprof {

inline constexpr double kDefaultMemoryPercent = 10;

std::string memory_budget_note(double percent);
/// The default if no note states it.
double memory_percent_of(const Plan& plan);

}  // namespace refprof
