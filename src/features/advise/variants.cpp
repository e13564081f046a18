// Builds the three parts of a variant: its fields, its heap and its prefetch instructions.

#include "features/advise/survey.h"
#include "features/advise/visits.h"

namespace refprof {

namespace {

/// Allocates the site's blocks from pools, each as `node_bytes`.
PooledHeap place_nodes(Placement placement, SiteId site, uint64_t node_bytes,
                       std::span<const VisitedBlock> visited, const Replay& replay) {
  const HeapHistory& history = replay.heap();
  // Instances count from 1 here, and 0 stands for a block that the traversal never visits.
  std::vector<uint32_t> instance_of(history.blocks.size());
  for (const auto& [block, instance] : visited) instance_of[block] = instance + 1;
  // Nodes that are put in the order of visits are copied all at once, and none is freed.
  const bool copies = placement == Placement::by_visit;
  std::vector<BlockId> events;
  if (copies) std::ranges::transform(visited, std::back_inserter(events), &VisitedBlock::block);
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

}  // namespace

Variant variant_for(const Finding& finding, const Replay& replay, const Advice& advice,
                    const Survey& survey) {
  const Change& change = finding.change;
  const Traversal& traversal = advice.traversals[finding.traversal];
  const TraversalCode& code = survey.code[finding.traversal];
  const Site& site = advice.sites[traversal.site];
  Variant variant{as_typical_server(advice.machine, change.huge_pages)};
  if (change.fields != FieldChange::none) {
    variant.fields = move_fields(site, change.fields, finding.fields);
    variant.fields->site = code.site;
  }
  if (change.placement != Placement::unchanged) {
    variant.heap =
        std::make_shared<PooledHeap>(place_nodes(change.placement, code.site, finding.node_bytes,
                                                 survey.visited[finding.traversal], replay));
  }
  if (change.prefetch_distance != 0) {
    variant.prefetches =
        LookAhead(traversal, site, {code, site, survey.uses}, change.prefetch_distance);
  }
  return variant;
}

}  // namespace refprof
