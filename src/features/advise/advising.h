#pragma once

#include <span>

#include "analysis/profile/source.h"
#include "features/advise/adviser.h"

namespace refprof {

/// Advice on the first source, and whether it holds on the others, which are of the same build.
Advice advise_sources(std::span<const Source> sources, const AnalysisOptions& analysis,
                      const AdviceOptions& options, Progress& progress);

}  // namespace refprof
