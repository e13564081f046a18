// What `advise` learns of a run, and the stages that fill it in and use it, in their order.
#pragma once

#include "analysis/replay/real_time.h"
#include "features/advise/traversal_code.h"

namespace refprof {

/// A heap block that a traversal visits, and the number of the instance that it belongs to.
struct VisitedBlock {
  BlockId block;
  uint32_t instance;
};

/// What is known of a run before any change is tried.
struct Survey {
  /// By UseId.
  std::vector<UseCounts> uses;
  /// For each traversal of the advice: its code, and its blocks in the order of their first visits.
  std::vector<TraversalCode> code;
  std::vector<std::vector<VisitedBlock>> visited;
  std::optional<RealTime> real_time;
};

/// A pass over the whole run, which fills in the counts of the advice's traversals and the survey's
/// `visited`. Each batch also goes to `other_reader`, which saves a pass.
void measure_walks(Replay& replay, Advice& advice, Survey& survey, const StepReader& other_reader);

/// Lays out the fields anew. `first_fields` go first, or are the hot part. The result's `site` is
/// left for the caller to set.
FieldMove move_fields(const Site& site, FieldChange change, std::span<const uint32_t> first_fields);

/// The changes that could bring the hot fields closer together, beginning with `none`.
std::vector<FieldChange> field_changes(const Site& site, std::span<const uint32_t> hot_fields);

/// The run as it would be after the change. The variant refers to the advice and the survey.
Variant variant_for(const Finding& finding, const Replay& replay, const Advice& advice,
                    const Survey& survey);

/// Times the changes that the evidence calls for. Returns each with its gains, told for the
/// traversal that it helps most.
std::vector<Finding> try_changes(Replay& replay, const Advice& advice, const Survey& survey);

/// Sets `tune_suffices` in the advice's findings, and adds a note if the trace cannot tell.
void mark_tunable(const Replay& replay, const Survey& survey, Advice& advice);

/// Divides replayed changes into the advice's findings and its rejected ones, each best first.
void rank_findings(std::vector<Finding> tried, Advice& advice);

/// The first input's advice, with each change's gain on every input. Findings that hold on all come
/// first, by their geometric mean gain.
Advice across_inputs(std::vector<Advice> inputs);

}  // namespace refprof
