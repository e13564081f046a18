#include "analysis/replay/cost_model.h"

#include <algorithm>

namespace refprof {

namespace {

/// For a reference and the four or five instructions around it.
constexpr double kDispatchNs = 0.35;
constexpr double kSurpriseNs = 4;
/// From the first level outwards: the time to a line, and how long it keeps the next one waiting.
constexpr std::array kLatencyNs{1.1, 3.5, 13.0, 30.0};
constexpr std::array kOccupancyNs{0.0, 0.4, 1.0, 2.0};
constexpr double kMemoryNs = 100;
/// Only so many misses can be open at once; the hardware prefetcher has buffers of its own.
constexpr double kMemoryOccupancyNs = 8;
constexpr double kStreamOccupancyNs = 4;

constexpr CacheShape kFirstTlb{64, 4, 4096};
constexpr CacheShape kSecondTlb{2048, 8, 1};
constexpr double kSecondTlbNs = 2;
/// The upper levels of a page walk. The last level is a load like any other.
constexpr double kPageWalkNs = 10;
constexpr uint64_t kPageTable = uint64_t{1} << 60;

/// Signed, as the steps are that it is compared with.
constexpr int64_t kLine = kModelLineBytes;
constexpr int64_t kMaxStrideBytes = 2048;
constexpr int64_t kMaxStreamStepBytes = 4 * kLine;
constexpr int64_t kPrefetchesAhead = 16;
constexpr int kPrefetchesAtOnce = 3;

}  // namespace

HierarchyShape share_of_host() {
  constexpr uint64_t kLargestShareBytes = 16 << 20;
  HierarchyShape host = host_hierarchy();
  if (host.levels.size() >= 3) {
    CacheShape& last = host.levels.back();
    const uint64_t lines = std::min<uint64_t>(last.lines / 2, kLargestShareBytes / last.line_bytes);
    last.lines = static_cast<uint32_t>(std::max<uint64_t>(lines / last.ways, 1) * last.ways);
  }
  return host;
}

CostModel::CostModel(const HierarchyShape& machine, bool huge_pages)
    : is_perfect_(machine.levels.empty()),
      first_cache_(is_perfect_ ? CacheShape() : machine.levels.front()),
      first_tlb_(machine.tlb.value_or(kFirstTlb)),
      second_tlb_(kSecondTlb),
      page_bits_(huge_pages ? 21 : 12) {
  for (size_t level = 1; level < machine.levels.size(); ++level) {
    outer_caches_.emplace_back(machine.levels[level], level >= 2);
  }
}

double CostModel::run(const ReplayStep& step, uint64_t address) {
  const double before = retired_[count_ % kWindow];
  const size_t slot = ++count_ % kWindow;
  dispatched_ = std::max(dispatched_ + kDispatchNs, retired_[slot]);
  if (step.is_surprise) dispatched_ = std::max(dispatched_, last_loaded_) + kSurpriseNs;
  double start = dispatched_;
  if (step.producer_distance != 0 && step.producer_distance < kWindow) {
    start = std::max(start, completed_[(count_ - step.producer_distance) % kWindow]);
  }

  double done = start + kLatencyNs[0];
  if (!is_perfect_) {
    done = load(address, start, false);
    const uint64_t last_byte = address + step.size_bytes - 1;
    if (last_byte / kLine != address / kLine) done = std::max(done, load(last_byte, start, false));
    if (step.use >= patterns_.size()) patterns_.resize(step.use + 1);
    prefetch_pattern(patterns_[step.use], address, start);
  }
  completed_[slot] = done;
  if (!step.is_store) last_loaded_ = done;
  // A store waits for its line in a buffer, and holds up the run only when memory is far behind.
  retired_[slot] = std::max(before, step.is_store ? std::max(start, bus_free_ - kMemoryNs) : done);
  return retired_[slot] - before;
}

void CostModel::prefetch(uint64_t address, bool chained) {
  dispatched_ += kDispatchNs;
  load(address, chained ? std::max(dispatched_, last_loaded_) : dispatched_, false);
}

inline double CostModel::load(uint64_t address, double time, bool streamed) {
  time = translate(address >> page_bits_, time);
  const Cache::Lookup found = first_cache_.cache.touch(first_cache_.cache.line_of(address));
  double& ready = first_cache_.ready[found.slot];
  if (!found.hit) ready = fetch_outer(address, time, streamed);
  return std::max(ready, time + kLatencyNs[0]);
}

double CostModel::fetch_outer(uint64_t address, double time, bool streamed) {
  const auto transfer = [&](double latency_ns, double occupancy_ns) {
    bus_free_ = std::max(bus_free_, dispatched_) + occupancy_ns;
    return std::max(time + latency_ns, bus_free_);
  };
  for (size_t level = 1; level <= outer_caches_.size(); ++level) {
    if (outer_caches_[level - 1].touch(address)) {
      return transfer(kLatencyNs[level], kOccupancyNs[level]);
    }
  }
  memory_bytes_ += kLine;
  return transfer(kMemoryNs, streamed ? kStreamOccupancyNs : kMemoryOccupancyNs);
}

inline double CostModel::translate(uint64_t page, double time) {
  const Cache::Lookup found = first_tlb_.cache.touch(page);
  double& ready = first_tlb_.ready[found.slot];
  if (!found.hit) {
    ready = second_tlb_.touch(page) ? time + kSecondTlbNs
                                    : fetch_outer(kPageTable + 8 * page, time + kPageWalkNs, false);
  }
  return std::max(ready, time);
}

void CostModel::prefetch_pattern(Pattern& pattern, uint64_t address, double time) {
  const auto step = static_cast<int64_t>(address - std::exchange(pattern.address, address));
  if (step == 0) return;
  const int64_t last_step = std::exchange(pattern.step, step);
  const bool strides = step == last_step && std::abs(step) <= kMaxStrideBytes;
  const bool streams = (step ^ last_step) >= 0 && std::abs(step) <= kMaxStreamStepBytes;
  pattern.confidence = std::clamp(pattern.confidence + (strides || streams ? 1 : -1), 0, 3);
  if (pattern.confidence < 2 || !(strides || streams)) return;

  const int64_t unit = strides && std::abs(step) > kLine ? step : step > 0 ? kLine : -kLine;
  int64_t ahead = static_cast<int64_t>(pattern.frontier - address) / unit;
  if (ahead < 0 || ahead > kPrefetchesAhead) {
    pattern.frontier = address;
    ahead = 0;
  }
  for (int count = 0; count < kPrefetchesAtOnce && ahead++ < kPrefetchesAhead; ++count) {
    load(pattern.frontier += unit, time, true);
  }
}

}  // namespace refprof
