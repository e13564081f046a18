// Tries each hint in the pool allocator, to see how close it puts blocks that are visited in turn.
#include "analysis/replay/owners.h"

#include "base/parallel.h"

namespace refprof {

namespace {

/// Hardware prefetches across a gap of this size, and a block in the same page needs no TLB entry.
constexpr uint64_t kNeighbourBytes = 192;
constexpr uint64_t kSamePageBytes = 4096;
constexpr double kSamePageCloseness = 0.25;
/// A hint must gain this much closeness. A stack word is more often an accident of the run than a
/// register is, so it must gain this much again.
constexpr double kLeastCloseness = 0.03;

/// One run's evidence, prepared for many tries.
class ClosenessGauge {
 public:
  explicit ClosenessGauge(const VisitEvidence& run) : run_(run), history_(*run.history) {
    std::ranges::copy_if(history_.events, std::back_inserter(events_),
                         [&](BlockId block) { return member_of(block) != kNoMember; });
    for (const auto& [from, to, weight] : run.pairs) {
      reaches_.emplace_back(reach_of(from), reach_of(to));
      total_weight_ += weight;
    }
  }

  double closeness(std::span<const OwnerHint> hints, bool has_small_owners = false) const {
    const PlannedRequests requests(history_, hints);
    const PooledHeap heap(history_, events_, [&](BlockId block) {
      return requests.of(block, 0, hints[member_of(block)], has_small_owners);
    });
    double close = 0;
    for (size_t at = 0; at < reaches_.size(); ++at) {
      const VisitPair& pair = run_.pairs[at];
      const uint64_t from = heap.start_of(pair.from);
      const uint64_t to = heap.start_of(pair.to);
      const uint64_t gap = std::max(from, to) - std::min(from, to);
      if (gap >= kSamePageBytes || from == 0) continue;
      const uint64_t reach = from < to ? reaches_[at].first : reaches_[at].second;
      close += gap <= reach ? pair.weight : kSamePageCloseness * pair.weight;
    }
    return total_weight_ > 0 ? close / total_weight_ : 0;
  }

 private:
  uint32_t member_of(BlockId block) const {
    return run_.member_of_context[history_.blocks[block].context];
  }
  /// How far after the block's start a neighbour may begin.
  uint16_t reach_of(BlockId block) const {
    return static_cast<uint16_t>(std::min(history_.blocks[block].size_bytes, kSamePageBytes) +
                                 kNeighbourBytes);
  }

  const VisitEvidence& run_;
  const HeapHistory& history_;
  /// Those of the members' blocks.
  std::vector<BlockId> events_;
  /// For the two blocks of each pair.
  std::vector<std::pair<uint16_t, uint16_t>> reaches_;
  double total_weight_ = 0;
};

}  // namespace

OwnerChoice choose_owners(std::span<const VisitEvidence> runs, size_t members,
                          bool has_small_owners) {
  const std::vector<ClosenessGauge> gauges(runs.begin(), runs.end());
  const auto closeness_of = [&](std::span<const OwnerHint> hints) {
    double sum = 0;
    for (const ClosenessGauge& gauge : gauges) sum += gauge.closeness(hints, has_small_owners);
    return sum / static_cast<double>(gauges.size());
  };
  OwnerChoice best{std::vector<OwnerHint>(members)};
  best.closeness = best.plain_closeness = closeness_of(best.hints);
  if (!std::ranges::all_of(runs, &HeapHistory::has_hints, &VisitEvidence::history)) return best;
  for (size_t member = 0; member < members && best.closeness < 1 - kLeastCloseness; ++member) {
    std::array<double, pools::kHintNames.size()> closeness{};
    run_in_parallel(closeness.size(), [&](size_t hint) {
      std::vector<OwnerHint> hints = best.hints;
      hints[member] = static_cast<uint8_t>(hint);
      closeness[hint] = closeness_of(hints);
    });
    const std::span<const double> all = closeness;
    for (const auto kind : {all.first(pools::kRegisterHints), all.subspan(pools::kRegisterHints)}) {
      const double& closest = *std::ranges::max_element(kind);
      if (closest < best.closeness + kLeastCloseness) continue;
      best.closeness = closest;
      best.hints[member] = static_cast<uint8_t>(&closest - all.data());
    }
  }
  return best;
}

bool can_reach_closeness(const VisitEvidence& run, double closeness) {
  const ClosenessGauge gauge(run);
  std::atomic<bool> is_reached = false;
  run_in_parallel(1 + pools::kHintNames.size(), [&](size_t turn) {
    const OwnerHint hint = turn == 0 ? OwnerHint() : static_cast<uint8_t>(turn - 1);
    if (!is_reached && gauge.closeness({&hint, 1}) >= closeness) is_reached = true;
  });
  return is_reached;
}

}  // namespace refprof
