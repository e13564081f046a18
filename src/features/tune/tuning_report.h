// The result of `refprof tune` as text, as JSON and as a plan.
#pragma once

#include <string>

#include "features/tune/tuning.h"

namespace refprof {

std::string tuning_as_text(const Tuning& tuning);
std::string tuning_as_json(const Tuning& tuning);

/// How many pools there are and what they gain, or why there is none.
std::string tuning_verdict(const Tuning& tuning);
std::vector<std::string> pool_reasons(const Tuning& tuning, const TunedPool& pool);
std::string refusal_reason(const Tuning& tuning, const Refusal& refusal);
/// The user's call that allocates, as in "make  list.cpp:5".
std::string call_place(const Tuning& tuning, const TunedContext& tuned);

/// The tuning's pools, each with its reasons as comments for whoever reads the plan.
Plan plan_of(const Tuning& tuning);

}  // namespace refprof
