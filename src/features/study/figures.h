// Computes a program's figures from the profiles of its inputs.
#pragma once

#include <functional>

#include "analysis/profile/compatibility.h"
#include "features/study/results.h"

namespace refprof {

/// Gives each input's profile of one maximum length. Several threads call it at once.
using ProfileLoader = std::function<std::vector<NamedProfile>(uint32_t length)>;

/// Computes every figure except the cache misses. Fails if the profiles are not comparable.
EngineFigures compute_figures(const StudyOptions& options, Engine engine,
                              const ProfileLoader& load);

}  // namespace refprof
