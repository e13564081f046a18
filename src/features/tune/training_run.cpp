#include "features/tune/training_run.h"

#include "analysis/replay/cost_model.h"
#include "base/numbers.h"
#include "base/parallel.h"

namespace refprof {

namespace {

/// For an allocation and its free. Once there is a plan, all others pass through the library too.
constexpr double kNativeCallsNs = 22;
constexpr double kPooledCallsNs = 12;
constexpr double kOwnerLookUpNs = 3;
constexpr double kPassThroughNs = 3;
constexpr double kPageFaultNsPerByte = 0.25;

constexpr size_t kMaxPairs = 1 << 20;
constexpr uint64_t kOverflowFactor = 4;
constexpr uint64_t kLeastCacheBytes = 8 << 10;

/// Large blocks stay where they are, so it is the small ones that must overflow the caches.
uint64_t poolable_bytes(const RunFacts& facts) {
  uint64_t bytes = 0;
  for (const AllocationContext& context : facts.objects.contexts()) {
    if (context.least_bytes <= pools::kMaxPooledBytes) bytes += context.allocated_bytes;
  }
  return std::min(bytes, facts.peak_heap_bytes);
}

/// Each level overflows into the next, but stays twice as large as the one before.
HierarchyShape shrink_to(HierarchyShape machine, uint64_t heap_bytes) {
  std::vector<CacheShape>& levels = machine.levels;
  for (size_t index = 0; index < levels.size(); ++index) {
    CacheShape& level = levels[index];
    uint64_t bytes = heap_bytes;
    for (size_t outer = index; outer < levels.size(); ++outer) bytes /= kOverflowFactor;
    const uint64_t least = index == 0 ? kLeastCacheBytes : 2 * levels[index - 1].size_bytes();
    const uint64_t lines = std::max({bytes, least, level.line_bytes}) / level.line_bytes;
    if (lines >= level.lines) continue;
    level.ways = std::min(level.ways, static_cast<uint32_t>(lines));
    level.lines = static_cast<uint32_t>(lines / level.ways * level.ways);
  }
  return machine;
}

}  // namespace

TrainingRun::TrainingRun(const TrainingInput& input, std::vector<GroupId> group_of_context,
                         size_t groups, const HierarchyShape& machine)
    : input_(input),
      group_of_context_(std::move(group_of_context)),
      machine_(machine),
      shrunk_machine_(shrink_to(machine, poolable_bytes(*input.facts))),
      sites_(*input.facts, *input.namer),
      group_ns_(groups) {
  survey();
  for (BlockId block = 1; block < tables_.blocks.size(); ++block) {
    if (group_of(block) != kNoGroup) group_ns_[group_of(block)] += kNativeCallsNs;
  }
  for (const auto& [hash, pair] : pairs_) {
    flow_[{group_of(pair.from), group_of(pair.to)}] += pair.weight;
  }
  const PooledHeap heap = place({});
  base_ns_ += heap_ns(heap);
  base_peak_bytes_ = heap.peak_bytes();
}

void TrainingRun::survey() {
  CostModel model(shrunk_machine_, false);
  std::vector<BlockId> last_of_group(group_ns_.size());
  BlockId last = 0;
  tables_.keeps_hints = true;
  const auto time_and_sample = [&](std::span<const ReplayStep> steps) {
    for (const ReplayStep& step : steps) {
      const double ns = model.run(step, step.address);
      base_ns_ += ns;
      const GroupId group = group_of(step.block);
      if (group == kNoGroup) continue;
      group_ns_[group] += ns;
      const BlockId before = std::exchange(last, step.block);
      const BlockId before_in_group = std::exchange(last_of_group[group], step.block);
      if (before_in_group == step.block) continue;
      const auto weight = static_cast<float>(1 + ns);
      if (before_in_group != 0) sample({before_in_group, step.block, weight});
      if (before != before_in_group) sample({before, step.block, weight});
    }
  };
  replay_steps(*input_.replay, "timing the run", sites_, tables_, time_and_sample);
}

void TrainingRun::sample(const VisitPair& pair) {
  const auto is_left_out = [&](uint32_t hash) { return std::countl_zero(hash) < sample_bits_; };
  const auto hash = static_cast<uint32_t>(++pair_count_ * kGoldenRatio >> 32);
  if (is_left_out(hash)) return;
  pairs_.emplace_back(hash, pair);
  if (pairs_.size() < kMaxPairs) return;
  ++sample_bits_;
  std::erase_if(pairs_, [&](const auto& kept) { return is_left_out(kept.first); });
}

double TrainingRun::affinity(GroupId from, GroupId to) const {
  const auto across = flow_.find({from, to});
  const auto all = flow_.find({to, to});
  return across != flow_.end() && all != flow_.end() ? across->second / all->second : 0;
}

VisitEvidence TrainingRun::evidence_for(std::span<const GroupId> members) const {
  VisitEvidence evidence{&tables_};
  for (const GroupId group : group_of_context_) {
    const auto member = std::ranges::find(members, group);
    evidence.member_of_context.push_back(
        member != members.end() ? static_cast<uint32_t>(member - members.begin()) : kNoMember);
  }
  const auto is_member = [&](BlockId block) {
    return evidence.member_of_context[tables_.blocks[block].context] != kNoMember;
  };
  for (const auto& [hash, pair] : pairs_) {
    if (is_member(pair.from) && is_member(pair.to)) evidence.pairs.push_back(pair);
  }
  return evidence;
}

PooledHeap TrainingRun::place(const Design& design) const {
  std::vector<std::optional<PoolRule>> by_group(group_ns_.size());
  for (uint32_t pool = 0; pool < design.pools.size(); ++pool) {
    for (const auto& [group, hint] : design.pools[pool]) by_group[group] = {pool, hint};
  }
  std::vector<std::optional<PoolRule>> rules;
  rules.reserve(group_of_context_.size());
  for (const GroupId group : group_of_context_) {
    rules.push_back(group != kNoGroup ? by_group[group] : std::nullopt);
  }
  return {tables_, rules};
}

double TrainingRun::heap_ns(const PooledHeap& heap) const {
  const auto pooled = static_cast<double>(heap.pooled_blocks());
  const double native = static_cast<double>(tables_.blocks.size() - 1) - pooled;
  return pooled * kPooledCallsNs + static_cast<double>(heap.owned_blocks()) * kOwnerLookUpNs +
         native * (kNativeCallsNs + (pooled > 0 ? kPassThroughNs : 0)) +
         static_cast<double>(heap.peak_bytes()) * kPageFaultNsPerByte;
}

std::vector<double> TrainingRun::time(std::span<const Design> designs) {
  struct Attempt {
    PooledHeap heap;
    CostModel model;
  };
  std::vector<std::optional<Attempt>> attempts(designs.size());
  std::vector<double> ns(designs.size());
  run_in_parallel(designs.size(), [&](size_t index) {
    const Design& design = designs[index];
    attempts[index] =
        Attempt{place(design), {design.at_true_scale ? machine_ : shrunk_machine_, false}};
    ns[index] = heap_ns(attempts[index]->heap);
  });
  StepTables tables;
  const auto time_designs = [&](std::span<const ReplayStep> steps) {
    run_in_parallel(designs.size(), [&](size_t index) {
      auto& [heap, model] = *attempts[index];
      double sum = 0;
      for (const ReplayStep& step : steps) {
        const uint64_t start = heap.start_of(step.block);
        sum += model.run(step, start != 0 ? start + step.offset : step.address);
      }
      ns[index] += sum;
    });
  };
  replay_steps(*input_.replay, "trying pools", sites_, tables, time_designs);
  return ns;
}

}  // namespace refprof
