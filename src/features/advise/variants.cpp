// Builds the parts of a variant: its fields, its heap, its prefetch instructions and its paces.

#include "features/advise/step_edits.h"
#include "features/advise/visits.h"

namespace refprof {

namespace {

/// Allocates the site's blocks from pools, each as `node_bytes`.
PooledHeap place_nodes(Placement placement, SiteId site, uint64_t node_bytes,
                       std::span<const VisitedBlock> visited, const Replay& replay) {
  const HeapHistory& history = replay.heap();
  // Instances count from 1 here, and 0 stands for a block that the traversal never visits.
  std::vector<uint32_t> instance_of(history.blocks.size());
  // Nodes that are put in the order of visits are copied all at once, and none is freed. That order
  // is learnt from the first half of the visits, so that the second can test it.
  const bool copies = placement == Placement::by_visit;
  std::vector<BlockId> events;
  for (const auto& [block, instance, is_met_early] : visited) {
    if (copies && !is_met_early) continue;
    instance_of[block] = instance + 1;
    if (copies) events.push_back(block);
  }
  std::ranges::copy_if(history.events, std::back_inserter(events), [&](BlockId block) {
    return replay.sites().sites_of_contexts()[history.blocks[block].context] == site &&
           (!copies || instance_of[block] == 0);
  });
  const auto request_for = [&](BlockId block) {
    PoolRequest request{.size_bytes = node_bytes};
    if (placement == Placement::by_instance) request.owner = BlockHint(instance_of[block]);
    return request;
  };
  return {history, events, request_for, Waste::unbounded};
}

/// At each visit, it prefetches the hot fields of the node that comes some visits later.
class LookAhead {
 public:
  LookAhead(const Traversal& traversal, const Site& site, VisitFinder finder, size_t distance)
      : traversal_(traversal), site_(site), finder_(std::move(finder)), distance_(distance) {}

  std::vector<AddedPrefetch> operator()(const Batch& batch) {
    std::vector<AddedPrefetch> prefetches;
    std::vector<uint32_t> walk;
    const bool is_chained = traversal_.kind == WalkKind::pointer_chain;
    for (uint32_t index = 0; index < batch.steps.size(); ++index, ++time_) {
      const Step& step = batch.steps[index];
      const auto visit = finder_.is_member(step.use) ? finder_.visit_at(step, time_) : std::nullopt;
      if (!visit) continue;
      if (visit->starts_walk) walk.clear();
      walk.push_back(index);
      if (walk.size() <= distance_) continue;
      const uint32_t earlier = walk[walk.size() - 1 - distance_];
      const uint64_t node = step.address - (step.offset - visit->offset);
      if (traversal_.hot_fields.empty()) prefetches.push_back({earlier, is_chained, step.address});
      for (const uint32_t field : traversal_.hot_fields) {
        prefetches.push_back({earlier, is_chained, node + site_.layout.fields[field].offset});
      }
    }
    return prefetches;
  }

 private:
  const Traversal& traversal_;
  const Site& site_;
  VisitFinder finder_;
  size_t distance_;
  uint64_t time_ = 0;
};

/// The prefetches of all the finding's traversals, in the order of the steps.
auto look_aheads(const Finding& finding, const Advice& advice, const Survey& survey) {
  auto all = mapped(finding.together, [&](uint32_t index) {
    const Traversal& traversal = advice.traversals[index];
    const Site& site = advice.sites[traversal.site];
    return LookAhead(traversal, site, {survey.code[index], site, survey.uses},
                     finding.change.prefetch_distance);
  });
  return [all = std::move(all)](const Batch& batch) mutable {
    std::vector<AddedPrefetch> prefetches;
    for (LookAhead& one : all) std::ranges::copy(one(batch), std::back_inserter(prefetches));
    std::ranges::stable_sort(prefetches, {}, &AddedPrefetch::after);
    return prefetches;
  };
}

void remove_contention(const Finding& finding, const Replay& replay, const Advice& advice,
                       const Survey& survey, std::vector<Pace>& paces) {
  const SharedLine& line = *advice.traversals[finding.traversal].evidence.shared_line;
  for (size_t use = 1; use < paces.size(); ++use) {
    const auto site = survey.site_indices.find(replay.uses()[use].site);
    if (site != survey.site_indices.end() &&
        std::ranges::count(line.sides, site->second, &SharedLine::Side::site) > 0)
      paces[use].work_ps -= survey.contention_ps[use];
  }
}

}  // namespace

Variant variant_for(const Finding& finding, const Replay& replay, const Advice& advice,
                    const Survey& survey) {
  const Change& change = finding.change;
  const Traversal& traversal = advice.traversals[finding.traversal];
  const TraversalCode& code = survey.code[finding.traversal];
  const Site& site = advice.sites[traversal.site];
  Variant variant{.machine = as_typical_server(advice.machine),
                  .edit = step_edit_for(finding, replay, advice, survey),
                  .paces = survey.paces};
  for (Pace& pace : variant.paces) pace.is_on_huge_pages |= change.huge_pages;
  if (change.remedy == Remedy::pad)
    remove_contention(finding, replay, advice, survey, variant.paces);
  if (change.fields != FieldChange::none) {
    variant.fields = move_fields(site, change.fields, finding.fields);
    variant.fields->site = code.site;
  }
  if (change.placement != Placement::unchanged) {
    variant.heap =
        std::make_shared<PooledHeap>(place_nodes(change.placement, code.site, finding.node_bytes,
                                                 survey.visited[finding.traversal], replay));
  }
  if (change.prefetch_distance != 0) variant.prefetches = look_aheads(finding, advice, survey);
  return variant;
}

}  // namespace refprof
