// Makes each edit from a table of the uses that it concerns.
#include "features/advise/step_edits.h"

#include "features/advise/visits.h"

namespace refprof {

namespace {

using StepEdit = decltype(Variant::edit);

/// By UseId.
std::vector<bool> members_of(std::span<const uint32_t> traversals, const Survey& survey) {
  std::vector<bool> is_member(survey.uses.size());
  for (const uint32_t index : traversals) {
    for (const UseId use : survey.code[index].members) is_member[use] = true;
  }
  return is_member;
}

StepEdit for_each_step_of(std::vector<bool> is_edited, std::function<void(Step&)> edit) {
  return [is_edited = std::move(is_edited), edit = std::move(edit)](const Batch&,
                                                                    std::span<Step> steps) {
    for (Step& step : steps) {
      if (is_edited[step.use]) edit(step);
    }
  };
}

/// Shrinks all memory of the type evenly. That serves copies of whole elements as well as fields.
StepEdit packed(const Finding& finding, const Replay& replay, const Advice& advice,
                const Survey& survey) {
  const Site& packed_site = advice.sites[advice.traversals[finding.traversal].site];
  const uint64_t old_bytes = room_for(packed_site, packed_site.layout.size_bytes);
  const uint64_t new_bytes = room_for(packed_site, finding.node_bytes);
  const auto has_type = [&](const UseKey& use) {
    const auto site = survey.site_indices.find(use.site);
    return site != survey.site_indices.end() &&
           advice.sites[site->second].layout.name == packed_site.layout.name;
  };
  return for_each_step_of(mapped(replay.uses(), has_type), [=](Step& step) {
    step.address = kMovedHeap + step.address * new_bytes / old_bytes;
    // A field is aligned, so it does not cross into a second line.
    if (step.size_bytes <= 8) step.address -= step.address % step.size_bytes;
    if (step.size_bytes > 8)
      step.size_bytes = static_cast<uint16_t>(1 + step.size_bytes * new_bytes / old_bytes);
  });
}

StepEdit aligned(const Finding& finding, const Survey& survey) {
  std::vector<bool> is_edited = members_of(finding.together, survey);
  for (size_t use = 0; use < is_edited.size(); ++use)
    is_edited[use] = is_edited[use] && splits_needlessly(survey.uses[use]);
  return for_each_step_of(std::move(is_edited),
                          [](Step& step) { step.address -= step.address % step.size_bytes; });
}

/// Nearly all reads of a tiled array find their tile in the cache, so they may as well go to one.
StepEdit tiled(const Finding& finding, const Advice& advice, const Survey& survey) {
  const uint64_t bytes =
      std::max(tile_bytes_on(advice.machine) / finding.together.size(), kModelLineBytes);
  return for_each_step_of(members_of(finding.together, survey),
                          [=](Step& step) { step.address = kMovedHeap + step.address % bytes; });
}

/// Puts the values of the nodes into one array, in the order of their walks, and drops the links.
StepEdit flattened(const Finding& finding, const Replay& replay, const Advice& advice,
                   const Survey& survey) {
  const TypeLayout& layout = advice.sites[advice.traversals[finding.traversal].site].layout;
  const auto value = std::ranges::find_if(
      layout.fields, [](const Field& field) { return field.name.starts_with("value"); });
  const uint64_t start = value == layout.fields.end() ? 0 : value->offset;
  std::vector<VisitedBlock> visited = survey.visited[finding.traversal];
  std::ranges::stable_sort(visited, {}, &VisitedBlock::instance);
  constexpr uint32_t kUnvisited = UINT32_MAX;
  std::vector<uint32_t> index_of(replay.heap().blocks.size(), kUnvisited);
  for (uint32_t at = 0; at < visited.size(); ++at) index_of[visited[at].block] = at;
  return for_each_step_of(
      mapped(replay.uses(),
             [&](const UseKey& use) { return use.site == survey.code[finding.traversal].site; }),
      [index_of = std::move(index_of), start, bytes = layout.size_bytes - start](Step& step) {
        if (index_of[step.block] == kUnvisited) return;
        const uint64_t offset = step.offset - std::min(step.offset, start);
        step.address = kMovedHeap + index_of[step.block] * bytes + offset;
        step.producer_distance = 0;
        step.is_surprise = false;
      });
}

/// A look-up in a hash table costs about as much as the last few nodes of a search do now.
class ShortSearch {
 public:
  ShortSearch(VisitFinder finder, size_t kept_nodes)
      : finder_(std::move(finder)), kept_nodes_(kept_nodes) {}

  void operator()(const Batch& batch, std::span<Step> steps) {
    std::vector<size_t> search;
    const auto shorten = [&] {
      if (search.size() <= kept_nodes_) return;
      const size_t first_kept = search[search.size() - kept_nodes_];
      for (size_t at = search.front(); at < first_kept; ++at) steps[at].size_bytes = 0;
    };
    for (size_t at = 0; at < steps.size(); ++at, ++time_) {
      const Step& step = batch.steps[at];
      const auto visit = finder_.is_member(step.use) ? finder_.visit_at(step, time_) : std::nullopt;
      if (!visit) continue;
      if (!visit->came_by_link) {
        shorten();
        search.clear();
      }
      search.push_back(at);
    }
    shorten();
  }

 private:
  VisitFinder finder_;
  size_t kept_nodes_;
  uint64_t time_ = 0;
};

bool is_search(ContainerUse use) {
  return use == ContainerUse::tree_search || use == ContainerUse::hash_search;
}

StepEdit with_other_container(const Finding& finding, const Replay& replay, const Advice& advice,
                              const Survey& survey) {
  const auto use_in = [&](uint32_t index) { return *advice.traversals[index].evidence.container; };
  if (!is_search(use_in(finding.traversal))) return flattened(finding, replay, advice, survey);
  // A standard hash table reads a bucket, the node before and the node. A flat one reads the slot,
  // after its own bytes that stand in for the bucket.
  const size_t kept_nodes = use_in(finding.traversal) == ContainerUse::tree_search ? 3 : 1;
  std::vector<ShortSearch> searches;
  for (const uint32_t index : finding.together) {
    const Site& site = advice.sites[advice.traversals[index].site];
    if (is_search(use_in(index)))
      searches.emplace_back(VisitFinder(survey.code[index], site, survey.uses), kept_nodes);
  }
  return [searches = std::move(searches)](const Batch& batch, std::span<Step> steps) mutable {
    for (ShortSearch& search : searches) search(batch, steps);
  };
}

}  // namespace

StepEdit step_edit_for(const Finding& finding, const Replay& replay, const Advice& advice,
                       const Survey& survey) {
  switch (finding.change.remedy) {
    case Remedy::pack:
      return packed(finding, replay, advice, survey);
    case Remedy::align:
      return aligned(finding, survey);
    case Remedy::tile:
      return tiled(finding, advice, survey);
    case Remedy::container:
      return with_other_container(finding, replay, advice, survey);
    default:
      return {};
  }
}

}  // namespace refprof
