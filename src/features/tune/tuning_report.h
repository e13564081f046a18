#pragma once

#include <string>

#include "features/tune/tuning.h"

namespace refprof {

/// With the reasons put into words.
Plan plan_of(const Tuning& tuning);
std::string tuning_as_text(const Tuning& tuning);
std::string tuning_as_json(const Tuning& tuning);

}  // namespace refprof
