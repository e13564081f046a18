// The result of `refprof tune` as text, as JSON and as a plan.
#pragma once

#include <string>

#include "features/tune/tuning.h"

namespace refprof {

std::string tuning_as_text(const Tuning& tuning);
std::string tuning_as_json(const Tuning& tuning);

/// What the plan has and what that gains, or why it is empty.
std::string tuning_verdict(const Tuning& tuning);
/// What the clock said of that part of the plan. It is the last of each entry's reasons.
std::string measured_sentence(const Tuning& tuning, Part part);
std::vector<std::string> loop_reasons(const Tuning& tuning, const TunedLoop& loop);
std::vector<std::string> pages_reasons(const Tuning& tuning, const TunedPages& pages);
std::vector<std::string> pool_reasons(const Tuning& tuning, const TunedPool& pool);
std::string_view pool_kind(const TunedPool& pool);
/// "1.25x (1.20 to 1.31)".
std::string with_interval(const SpeedRatio& ratio);
/// What a candidate with this flaw does.
std::string_view flaw_words(Flaw flaw);
std::string refusal_reason(const Tuning& tuning, const Refusal& refusal);
/// The user's call that allocates, as in "make  list.cpp:5".
std::string call_place(const Tuning& tuning, const TunedContext& tuned);

/// The tuning's entries, each with its reasons as comments for whoever reads the plan.
Plan plan_of(const Tuning& tuning);

}  // namespace refprof
