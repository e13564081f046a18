#pragma once

#include <vector>

#include "features/advise/site_layouts.h"

namespace refprof {

struct AdviceOptions {
  HierarchyShape machine;
  std::vector<TypeOverride> types;
};

/// Advises on a run that has been profiled, in up to three more passes: one times every
/// instruction, one measures the traversals, and one tries the changes.
Advice advise(Profile profile, Recording& recording, const AdviceOptions& options);

}  // namespace refprof
