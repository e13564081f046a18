// The `advise` feature: it finds the traversals that wait for memory, and tries changes to their
// data. `advise` is the entry point.
#pragma once

#include "features/advise/site_layouts.h"

namespace refprof {

struct AdviceOptions {
  HierarchyShape machine;
  std::vector<TypeOverride> types;
  BurstBudget budget;
  /// The machine is the one that the program runs on, so the model may be fitted to its samples.
  bool is_machine_measured = false;
};

/// Advice on the first source, and whether it holds on the others, which are of the same build.
/// Each run takes two passes: one profiles it and keeps an excerpt to time, and the other measures
/// the traversals that the excerpt shows. With several threads, a third looks for shared lines.
Advice advise(std::span<const std::shared_ptr<Source>> sources, const AnalysisOptions& analysis,
              const AdviceOptions& options, Progress& progress);

}  // namespace refprof
