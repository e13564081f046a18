#include "analysis/replay/pool_replay.h"

#include <absl/cleanup/cleanup.h>

#include "base/error.h"
#include "base/parallel.h"
#include "pools/core/pool_heap.h"

namespace refprof {

namespace {

/// Hardware prefetches across a gap of this size, and a block in the same page needs no
/// translation.
constexpr uint64_t kNeighbourBytes = 192;
constexpr uint64_t kSamePageBytes = 4096;
constexpr double kSamePageCloseness = 0.25;
/// A hint must gain this much closeness. A stack word is more often an accident of the run than a
/// register is, so it must gain this much again.
constexpr double kLeastCloseness = 0.03;

/// As glibc counts it, with its header.
uint64_t native_bytes(uint64_t size_bytes) {
  return std::max<uint64_t>(32, (size_bytes + 8 + 15) / 16 * 16);
}

/// A small run would fit into the pools' usual allowance, and hide the waste of a real one. So it
/// gets a byte for each block, but enough for some hundred owners.
size_t allowance_for(const StepTables& tables) {
  return std::clamp<size_t>(tables.blocks.size(), 64 << 10, pools::ThreadPools::kAllowanceBytes);
}

double closeness_in(const VisitEvidence& run, std::span<const OwnerHint> hints) {
  std::vector<std::optional<PoolRule>> rules(run.member_of_context.size());
  for (size_t context = 0; context < rules.size(); ++context) {
    const uint32_t member = run.member_of_context[context];
    if (member != kNoMember) rules[context] = {0, hints[member]};
  }
  const PooledHeap heap(*run.tables, rules);
  double close = 0;
  double all = 0;
  for (const auto& [from, to, weight] : run.pairs) {
    all += weight;
    const auto [low, high] =
        heap.start_of(from) < heap.start_of(to) ? std::pair(from, to) : std::pair(to, from);
    if (heap.start_of(low) == 0) continue;
    const uint64_t gap = heap.start_of(high) - heap.start_of(low);
    if (gap <= run.tables->blocks[low].size_bytes + kNeighbourBytes) {
      close += weight;
    } else if (gap < kSamePageBytes) {
      close += kSamePageCloseness * weight;
    }
  }
  return all > 0 ? close / all : 0;
}

double closeness_of(std::span<const VisitEvidence> runs, std::span<const OwnerHint> hints) {
  double sum = 0;
  for (const VisitEvidence& run : runs) sum += closeness_in(run, hints);
  return sum / static_cast<double>(runs.size());
}

}  // namespace

PooledHeap::PooledHeap(const StepTables& tables, std::span<const std::optional<PoolRule>> rules)
    : granules_(tables.blocks.size()) {
  pools::PoolHeap heap;
  const absl::Cleanup close = [&] { heap.close(); };
  pools::ThreadPools* thread = heap.open(pools::kMaxArenaBytes) ? heap.attach_thread() : nullptr;
  if (thread == nullptr) fail("there is no memory to replay the pools");
  thread->set_allowance(allowance_for(tables));
  char* const arena = heap.start();
  const auto pooled = [&](BlockId block) {
    return arena + granules_[block] * pools::kPoolAlignment;
  };
  const auto hint_value = [&](BlockHint hint) {
    return granules_[hint.block()] == 0
               ? hint.key()
               : reinterpret_cast<uint64_t>(pooled(hint.block()) + hint.offset());
  };

  BlockId newest = 0;
  uint64_t native_now = 0;
  uint64_t native_peak = 0;
  for (const BlockId block : tables.heap_events) {
    const BlockFacts& facts = tables.blocks[block];
    if (block <= newest) {
      if (granules_[block] != 0) {
        heap.free(thread, pooled(block));
      } else {
        native_now -= native_bytes(facts.size_bytes);
      }
      continue;
    }
    newest = block;
    const std::optional<PoolRule>& rule = rules[facts.context];
    if (!rule || facts.size_bytes == 0 || facts.size_bytes > pools::kMaxPooledBytes) {
      native_peak = std::max(native_peak, native_now += native_bytes(facts.size_bytes));
      continue;
    }
    const bool is_owned = rule->hint && block < tables.hints.size();
    auto* start = static_cast<char*>(
        is_owned ? thread->allocate_for(rule->pool, hint_value(tables.hints[block][*rule->hint]),
                                        facts.size_bytes)
                 : thread->allocate(rule->pool, facts.size_bytes));
    if (start == nullptr) fail("there is no memory for the run's pools, or they need over 64 GiB");
    granules_[block] = static_cast<uint32_t>((start - arena) / pools::kPoolAlignment);
    ++pooled_blocks_;
    owned_blocks_ += is_owned ? 1 : 0;
  }
  peak_bytes_ = native_peak + heap.peak_bytes();
}

OwnerChoice choose_owners(std::span<const VisitEvidence> runs, size_t members) {
  OwnerChoice best{std::vector<OwnerHint>(members)};
  best.closeness = best.plain_closeness = closeness_of(runs, best.hints);
  if (std::ranges::any_of(runs, [](const VisitEvidence& it) { return it.tables->hints.empty(); })) {
    return best;
  }
  for (size_t member = 0; member < members && best.closeness < 1 - kLeastCloseness; ++member) {
    std::array<double, pools::kHintNames.size()> closeness{};
    run_in_parallel(closeness.size(), [&](size_t hint) {
      std::vector<OwnerHint> hints = best.hints;
      hints[member] = static_cast<uint8_t>(hint);
      closeness[hint] = closeness_of(runs, hints);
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

}  // namespace refprof
