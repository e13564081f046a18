// Replays a run with its blocks where a design's pools put them, and adds what the allocators cost.
#include "features/tune/training_run.h"

#include <cmath>

#include "base/numbers.h"
#include "base/parallel.h"

namespace refprof {

namespace {

/// For an allocation and its free. Once there is a plan, all others pass through the library too.
/// Pools are quicker than the C library for new memory, and slower for a block that it has just
/// freed.
constexpr double kNativeCallsNs = 22;
constexpr double kFreshPooledCallsNs = 12;
constexpr double kReusedPooledCallsNs = 30;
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

double pooled_calls_ns(const RunFacts& facts) {
  uint64_t allocated = 0;
  for (const AllocationContext& context : facts.objects.contexts())
    allocated += context.allocated_bytes;
  return std::lerp(kReusedPooledCallsNs, kFreshPooledCallsNs,
                   std::min(ratio(facts.peak_heap_bytes, allocated), 1.0));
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

TrainingRun::TrainingRun(Recording& recording, std::vector<GroupId> group_of_context, size_t groups,
                         const HierarchyShape& machine)
    : replay_(recording),
      group_of_context_(std::move(group_of_context)),
      group_of_block_{kNoGroup},
      machine_(as_typical_server(machine)),
      shrunk_machine_(shrink_to(machine_, poolable_bytes(recording.facts()))),
      omitted_(groups),
      group_ns_(groups),
      last_of_group_(groups) {
  const std::vector<AllocationContext>& contexts = recording.facts().objects.contexts();
  for (size_t context = 0; context < contexts.size(); ++context) {
    const auto allocations = static_cast<double>(contexts[context].allocations);
    allocations_ += allocations;
    if (group_of_context_[context] != kNoGroup) omitted_[group_of_context_[context]] += allocations;
  }
  timed_share_ = ratio(recording.facts().allocations, allocations_);
  for (size_t group = 0; group < groups; ++group) {
    group_ns_[group] = omitted_[group] * kNativeCallsNs * timed_share_;
  }
  for (const HeapHistory::Block& block : std::span(replay_.heap().blocks).subspan(1)) {
    const GroupId group = group_of_block_.emplace_back(group_of_context_[block.context]);
    if (group != kNoGroup) --omitted_[group];
  }
  const Variant base{.machine = shrunk_machine_,
                     .observer = std::bind_front(&TrainingRun::observe, this)};
  const std::vector<Timing> timings = replay_.time("timing the run", {base, {machine_}});
  const PooledHeap heap = place({});
  note_timing({}, timings[0], heap);
  note_timing({.at_true_scale = true}, timings[1], heap);
  base_use_ns_ = timings[0].use_ns;
  real_time_ = RealTime::of(replay_, base_use_ns_);
  for (const auto& [hash, pair] : pairs_) {
    flow_[{group_of_block_[pair.from], group_of_block_[pair.to]}] += pair.weight;
  }
}

void TrainingRun::observe(const Batch& batch, std::span<const Picoseconds> times) {
  for (size_t at = 0; at < batch.steps.size(); ++at) {
    const BlockId block = batch.steps[at].block;
    const GroupId group = group_of_block_[block];
    if (group == kNoGroup) continue;
    const double ns = to_ns(times[at]);
    group_ns_[group] += ns * batch.weight;
    const BlockId before = std::exchange(last_block_, block);
    const BlockId before_in_group = std::exchange(last_of_group_[group], block);
    if (before_in_group == block) continue;
    const auto weight = static_cast<float>((1 + ns) * batch.weight);
    if (before_in_group != kNoBlock) sample({before_in_group, block, weight});
    if (before != before_in_group) sample({before, block, weight});
  }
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

double TrainingRun::time_share(std::span<const UseId> uses) const {
  double ns = 0;
  for (const UseId use : uses) ns += base_use_ns_[use];
  return std::max(ratio(ns, times_.at({})), real_time_ ? real_time_->share_of(uses) : 0);
}

double TrainingRun::affinity(GroupId from, GroupId to) const {
  const auto across = flow_.find({from, to});
  const auto all = flow_.find({to, to});
  return across != flow_.end() && all != flow_.end() ? across->second / all->second : 0;
}

VisitEvidence TrainingRun::evidence_for(std::span<const GroupId> members) const {
  VisitEvidence evidence{&replay_.heap()};
  for (const GroupId group : group_of_context_) {
    const auto member = std::ranges::find(members, group);
    evidence.member_of_context.push_back(
        member != members.end() ? static_cast<uint32_t>(member - members.begin()) : kNoMember);
  }
  const auto is_member = [&](BlockId block) {
    return evidence.member_of_context[replay_.heap().blocks[block].context] != kNoMember;
  };
  for (const auto& [hash, pair] : pairs_) {
    if (is_member(pair.from) && is_member(pair.to)) evidence.pairs.push_back(pair);
  }
  return evidence;
}

PooledHeap TrainingRun::place(const std::vector<PoolMembers>& pools) const {
  std::vector<std::optional<std::pair<uint32_t, PoolMember>>> rules(group_ns_.size());
  std::vector<OwnerHint> hints;
  for (uint32_t pool = 0; pool < pools.size(); ++pool) {
    for (const PoolMember& member : pools[pool]) {
      rules[member.group] = {pool, member};
      hints.push_back(member.hint);
    }
  }
  const HeapHistory& history = replay_.heap();
  const PlannedRequests requests(history, hints);
  return {history, history.events, [&](BlockId block) -> std::optional<PoolRequest> {
            const GroupId group = group_of_block_[block];
            if (group == kNoGroup || !rules[group]) return {};
            const auto& [pool, member] = *rules[group];
            return requests.of(block, pool, member.hint, member.has_small_owners);
          }};
}

double TrainingRun::peak_bytes(const std::vector<PoolMembers>& pools) {
  const auto [known, is_new] = peaks_.try_emplace(pools);
  if (is_new) known->second = static_cast<double>(place(pools).peak_bytes());
  return known->second;
}

void TrainingRun::note_timing(const Design& design, const Timing& timing, const PooledHeap& heap) {
  auto pooled = static_cast<double>(heap.pooled_blocks());
  auto owned = static_cast<double>(heap.owned_blocks());
  for (const PoolMembers& pool : design.pools) {
    for (const PoolMember& member : pool) {
      pooled += omitted_[member.group];
      owned += member.hint ? omitted_[member.group] : 0;
    }
  }
  const double native = allocations_ - pooled;
  if (design.at_true_scale) use_ns_[design] = timing.use_ns;
  peaks_[design.pools] = static_cast<double>(heap.peak_bytes());
  times_[design] =
      timing.ns + timed_share_ * (pooled * pooled_calls_ns(replay_.recording().facts()) +
                                  owned * kOwnerLookUpNs +
                                  native * (kNativeCallsNs + (pooled > 0 ? kPassThroughNs : 0)) +
                                  peaks_[design.pools] * kPageFaultNsPerByte);
}

std::optional<double> TrainingRun::whole_run_gain(const Design& design) const {
  const std::optional<RealTime> time = RealTime::of(replay_, use_ns_.at({.at_true_scale = true}));
  return time ? std::optional(time->gain(use_ns_.at(design))) : std::nullopt;
}

std::vector<double> TrainingRun::gains_of(std::span<const Design> designs) {
  std::vector<Design> untimed;
  for (const Design& design : designs) {
    if (times_.try_emplace(design).second) untimed.push_back(design);
  }
  std::vector<Variant> variants(untimed.size());
  run_in_parallel(untimed.size(), [&](size_t at) {
    variants[at] = {untimed[at].at_true_scale ? machine_ : shrunk_machine_,
                    std::make_shared<PooledHeap>(place(untimed[at].pools))};
  });
  const std::vector<Timing> timings = replay_.time("trying pools", variants);
  for (size_t at = 0; at < untimed.size(); ++at)
    note_timing(untimed[at], timings[at], *variants[at].heap);
  return mapped(designs, [&](const Design& design) {
    return times_[{.at_true_scale = design.at_true_scale}] / times_[design];
  });
}

}  // namespace refprof
