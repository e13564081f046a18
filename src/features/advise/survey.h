// What `advise` learns of a run, and the stages that fill it in and use it, in their order.
#pragma once

#include "analysis/patterns/nests.h"
#include "analysis/patterns/sharing.h"
#include "analysis/replay/real_time.h"
#include "features/advise/traversal_code.h"
#include "program/code/loop_code.h"

namespace refprof {

/// A heap block that a traversal visits, and the number of the instance that it belongs to.
struct VisitedBlock {
  BlockId block;
  uint32_t instance;
  /// It was met in the first half of the traversal's visits.
  bool is_met_early;
};

/// What is known of a run before any change is tried.
struct Survey {
  /// By UseId: the counts, the paces, and the part of each pace that false sharing causes.
  std::vector<UseCounts> uses;
  std::vector<Pace> paces;
  std::vector<uint32_t> contention_ps;
  Sharing sharing;
  /// For each traversal of the advice: its code, its blocks in the order of their first visits, and
  /// the nest of its column walk.
  std::vector<TraversalCode> code;
  std::vector<std::vector<VisitedBlock>> visited;
  std::vector<std::optional<Nest>> nests;
  std::optional<RealTime> real_time;
  /// The index in the advice of each site that it shows.
  std::map<SiteId, uint32_t> site_indices;

  /// The modelled time of a traversal's loop.
  double loop_ns(size_t traversal) const {
    double ns = 0;
    for (const UseId use : code[traversal].body) ns += uses[use].ns;
    return ns;
  }
};

/// Sets the paces and the real time of a survey that has its counts and its sharing, times the run,
/// and sets the advice's share of waiting.
void pace_and_time(const Replay& replay, LoopCode& code, Survey& survey, Advice& advice);
/// Times the unchanged run on the advice's machine, for the survey's uses and the advice's totals.
void time_run(const Replay& replay, Survey& survey, Advice& advice);

/// The use's instruction, or if that lies in a library, the user's that leads there.
std::optional<PcId> own_instruction_of(const Replay& replay, const Profile& profile, UseId use);
/// Sets the traversal's `pc` and `caller`.
void place_traversal(const Replay& replay, const Profile& profile, const TraversalCode& code,
                     Traversal& traversal);

/// A pass over the whole run, which fills in the counts of the advice's traversals and the survey's
/// `visited`. Each batch also goes to `other_reader`, which saves a pass.
void measure_walks(Replay& replay, Advice& advice, Survey& survey, const StepReader& other_reader);

/// Lays out the fields anew. `first_fields` go first, or are the hot part. The result's `site` is
/// left for the caller to set.
FieldMove move_fields(const Site& site, FieldChange change, std::span<const uint32_t> first_fields);

/// The changes that could bring the hot fields closer together, beginning with `none`.
std::vector<FieldChange> field_changes(const Site& site, std::span<const uint32_t> hot_fields);

/// An order of all the fields of a type, and the size that it gives.
struct Packing {
  std::vector<uint32_t> fields;
  uint64_t size_bytes = 0;
};
/// Nothing unless another order makes the type smaller.
std::optional<Packing> packing_of(const TypeLayout& layout);

/// What one of the site's objects or elements takes up if it has that size, with malloc's overhead.
inline uint64_t room_for(const Site& site, uint64_t size_bytes) {
  return site.is_array ? size_bytes : std::max<uint64_t>(32, round_up(size_bytes + 8, 16));
}

/// A part of an array that is to stay in the second level, or in the only one, beside other data.
inline uint64_t tile_bytes_on(const HierarchyShape& machine) {
  const CacheShape& level = machine.levels[std::min<size_t>(1, machine.levels.size() - 1)];
  return std::bit_floor(std::max(level.size_bytes() / 4, kModelLineBytes));
}

/// Whether aligned rows would keep the use's vectors from crossing lines, as many of them do now.
bool splits_needlessly(const UseCounts& use);

/// The changes that the evidence calls for. They have no gains yet.
std::vector<Finding> plan_trials(const Advice& advice, const Survey& survey);

/// The run as it would be after the change. The variant refers to the advice and the survey.
/// A change to the order of a column walk has none.
Variant variant_for(const Finding& finding, const Replay& replay, const Advice& advice,
                    const Survey& survey);

/// Times the changes. Returns each with its gains, told for the traversal that it helps most.
std::vector<Finding> try_changes(std::vector<Finding> trials, const Replay& replay,
                                 const Advice& advice, const Survey& survey);

/// Divides replayed changes into the advice's findings and its rejected ones, each best first.
void rank_findings(std::vector<Finding> tried, Advice& advice);

/// Sets `tune_suffices` in the advice's findings, and adds a note if the trace cannot tell.
void mark_tunable(const Replay& replay, const Survey& survey, Advice& advice);

/// Sets the advice's hot spots, and its forecast if it has no findings.
void add_outlook(const Replay& replay, const Survey& survey, Advice& advice);

/// The first input's advice, with each change's gain on every input. Findings that hold on all come
/// first, by their geometric mean gain.
Advice across_inputs(std::vector<Advice> inputs);

}  // namespace refprof
