#pragma once

#include <span>

#include "features/advise/adviser.h"
#include "program/objects/recording.h"

namespace refprof {

/// Advice on the first source, and whether it holds on the others, which are of the same build.
Advice advise_sources(std::span<const std::shared_ptr<Source>> sources,
                      const AnalysisOptions& analysis, const AdviceOptions& options,
                      Progress& progress);

}  // namespace refprof
