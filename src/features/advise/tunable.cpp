// A finding is tunable if it only places nodes, the pool library would see their allocations, and,
// for a pool by instance, a register at each allocation tells the instances apart.
#include "features/advise/survey.h"

#include "analysis/replay/owners.h"
#include "program/code/preloading.h"

namespace refprof {

namespace {

constexpr double kLeastTunableCloseness = 0.7;

bool has_known_owners(const Replay& replay, SiteId site, std::vector<VisitedBlock> visited) {
  VisitEvidence evidence{&replay.heap()};
  for (const SiteId other : replay.sites().sites_of_contexts()) {
    evidence.member_of_context.push_back(other == site ? 0 : kNoMember);
  }
  // A pool fills in the order of allocation, whatever that of the visits is.
  std::ranges::sort(visited, {}, [](auto it) { return std::pair(it.instance, it.block); });
  for (size_t at = 1; at < visited.size(); ++at) {
    if (visited[at - 1].instance != visited[at].instance) continue;
    evidence.pairs.push_back({visited[at - 1].block, visited[at].block, 1});
  }
  return can_reach_closeness(evidence, kLeastTunableCloseness);
}

}  // namespace

void mark_tunable(const Replay& replay, const Survey& survey, Advice& advice) {
  const RunFacts& facts = replay.recording().facts();
  if (why_no_preloading(facts.code.modules())) return;
  PrivateCalls private_calls;
  bool lacks_registers = false;
  for (Finding& finding : advice.findings) {
    if (finding.change != Change{.placement = Placement::by_site} &&
        finding.change != Change{.placement = Placement::by_instance})
      continue;
    const SiteId site = survey.code[finding.traversal].site;
    // A context says how it allocates only if one of its blocks was kept.
    const auto blocks = std::span(replay.heap().blocks).subspan(1);
    const auto block = std::ranges::find(blocks, site, [&](const HeapHistory::Block& it) {
      return replay.sites().sites_of_contexts()[it.context];
    });
    REFPROF_ASSERT(block != blocks.end());
    const AllocationContext& context = facts.objects.contexts()[block->context];
    if (context.in_pool || private_calls.include(context, facts.code)) continue;
    if (finding.change.placement == Placement::by_site) {
      finding.tune_suffices = true;
    } else if (replay.heap().has_hints()) {
      finding.tune_suffices = has_known_owners(replay, site, survey.visited[finding.traversal]);
    } else {
      lacks_registers = true;
    }
  }
  if (lacks_registers) {
    advice.notes.emplace_back(
        "to learn whether `tune` can give each instance its pool, record with --registers");
  }
}

}  // namespace refprof
