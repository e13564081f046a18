// Goes over the excerpt once for every instruction's stride, and then around the visits of a few.
#include "features/tune/hot_loads.h"

#include <absl/container/flat_hash_set.h>

#include <map>

#include "abi/loop_steps.h"
#include "base/numbers.h"

namespace refprof {
namespace {

constexpr double kLeastShare = 0.01;
constexpr size_t kMostLoads = 24;
constexpr int64_t kLineBytes = 64;
/// The processor follows a regular step up to this size, and any walk through neighbouring lines.
constexpr int64_t kMostForeseenStride = 256;
constexpr int64_t kObjectReachBytes = 512;
constexpr size_t kStepsBefore = 32;
constexpr size_t kStepsAfter = 48;
constexpr size_t kSampledVisits = 2000;
constexpr size_t kMostComparedVisits = 1 << 20;
/// What happens around this share of the visits is usual.
constexpr double kUsualShare = 0.3;

struct Movement {
  uint64_t visits = 0;
  uint64_t last_address = 0;
  uint64_t far_moves = 0;
  /// The majority's move, by the vote of Boyer and Moore.
  int64_t stride = 0;
  uint64_t lead = 0;

  void add(uint64_t address) {
    const auto move = static_cast<int64_t>(address - std::exchange(last_address, address));
    ++visits;
    far_moves += std::abs(move) > kMostForeseenStride ? 1 : 0;
    if (lead == 0) stride = move;
    move == stride ? ++lead : --lead;
  }
  bool is_strided() const { return stride != 0 && lead > visits / 4; }
  bool is_scattered() const { return far_moves > visits / 4; }
};

/// The object's alignment is unknown, so each run of offsets within a line gets both its ends.
std::vector<int32_t> offsets_that_cover(const std::vector<int32_t>& used) {
  std::vector<std::pair<int32_t, int32_t>> runs;
  for (const int32_t offset : used) {
    if (runs.empty() || offset - runs.back().first > kLineBytes) runs.emplace_back(offset, offset);
    runs.back().second = offset;
  }
  std::vector<int32_t> offsets;
  for (const auto& [first, last] : runs) offsets.insert(offsets.end(), {first, last});
  offsets = sorted_distinct(offsets);
  std::ranges::stable_sort(offsets, {}, [](int32_t it) { return std::abs(it); });
  offsets.resize(std::min(offsets.size(), kMaxStreamOffsets));
  return offsets;
}

class LoadFinder {
 public:
  explicit LoadFinder(const TrainingRun& run)
      : run_(run),
        uses_(run.replay().uses()),
        movements_(run.replay().recording().facts().code.pcs().size()) {
    for (const Batch& batch : run.replay().excerpt()) {
      for (const Step& step : batch.steps) movements_[pc_of(step)].add(step.address);
    }
  }

  std::vector<HotLoad> find() {
    std::vector<HotLoad> loads;
    for (HotLoad& load : costly_loads()) {
      if (followers_.contains(load.pc) || loads.size() == kMostLoads) continue;
      look_around(load);
      loads.push_back(std::move(load));
    }
    return loads;
  }

 private:
  PcId pc_of(const Step& step) const { return uses_[step.use].pc; }

  std::vector<HotLoad> costly_loads() const {
    std::map<PcId, std::vector<UseId>> uses_of_pc;
    for (UseId use{1}; use < uses_.size(); use = UseId{use + 1}) {
      if (movements_[uses_[use].pc].is_scattered()) uses_of_pc[uses_[use].pc].push_back(use);
    }
    std::vector<HotLoad> loads;
    for (const auto& [pc, uses] : uses_of_pc) {
      const double share = run_.time_share(uses);
      if (share < kLeastShare) continue;
      const UseId busiest = std::ranges::max(uses, {}, [&](UseId it) {
        return run_.time_share({&it, 1});
      });
      loads.push_back({.pc = pc, .time_share = share, .site = uses_[busiest].site});
    }
    std::ranges::stable_sort(loads, std::greater(), &HotLoad::time_share);
    return loads;
  }

  /// How many sampled visits had each of these around them.
  struct Surroundings {
    size_t visits = 0;
    std::map<int32_t, size_t> offsets;
    std::map<PcId, size_t> on_same_object;
    std::map<PcId, size_t> before;
  };

  void add_surroundings(std::span<const Step> steps, size_t at, Surroundings& around) const {
    const Step& own = steps[at];
    std::vector<int32_t> offsets{0};
    std::vector<PcId> on_same_object;
    std::vector<PcId> before;
    const auto look_at = [&](const Step& step) {
      const auto offset = static_cast<int64_t>(step.address - own.address);
      if (pc_of(step) == pc_of(own)) return false;
      if (step.block != own.block || std::abs(offset) > kObjectReachBytes) return true;
      offsets.push_back(static_cast<int32_t>(offset));
      on_same_object.push_back(pc_of(step));
      return true;
    };
    for (size_t next = at + 1;
         next < std::min(steps.size(), at + kStepsAfter) && look_at(steps[next]);)
      ++next;
    for (size_t back = 1; back <= std::min(at, kStepsBefore) && look_at(steps[at - back]); ++back)
      before.push_back(pc_of(steps[at - back]));
    ++around.visits;
    for (const int32_t offset : sorted_distinct(offsets)) ++around.offsets[offset];
    for (const PcId pc : sorted_distinct(on_same_object)) ++around.on_same_object[pc];
    for (const PcId pc : sorted_distinct(before)) ++around.before[pc];
  }

  void look_around(HotLoad& load) {
    const uint64_t period = movements_[load.pc].visits / kSampledVisits | 1;
    Surroundings around;
    absl::flat_hash_map<uint64_t, uint64_t> predecessors;
    uint64_t visits = 0, revisits = 0, repeats = 0, last = 0;
    for (const Batch& batch : run_.replay().excerpt()) {
      for (size_t at = 0; at < batch.steps.size(); ++at) {
        if (pc_of(batch.steps[at]) != load.pc) continue;
        if (visits++ % period == 0) add_surroundings(batch.steps, at, around);
        if (visits > kMostComparedVisits) continue;
        const auto [known, is_new] = predecessors.try_emplace(batch.steps[at].address, last);
        revisits += is_new ? 0 : 1;
        repeats += !is_new && std::exchange(known->second, last) == last ? 1 : 0;
        last = known->first;
      }
    }
    load.revisit_share = ratio(revisits, std::min(visits, kMostComparedVisits));
    load.repeat_share = ratio(repeats, std::min(visits, kMostComparedVisits));

    const auto is_usual = [&](size_t count) { return ratio(count, around.visits) >= kUsualShare; };
    std::vector<int32_t> used;
    for (const auto& [offset, count] : around.offsets) {
      if (is_usual(count)) used.push_back(offset);
    }
    load.offsets = offsets_that_cover(used);
    for (const auto& [pc, count] : around.on_same_object) {
      if (is_usual(count) && 2 * count * period >= movements_[pc].visits) followers_.insert(pc);
    }
    for (const auto& [pc, count] : around.before) {
      if (is_usual(count) && movements_[pc].is_strided())
        load.strided_before.emplace_back(pc, movements_[pc].stride);
    }
  }

  const TrainingRun& run_;
  std::span<const UseKey> uses_;
  /// By PcId.
  std::vector<Movement> movements_;
  absl::flat_hash_set<PcId> followers_;
};

}  // namespace

std::vector<HotLoad> find_hot_loads(const TrainingRun& run) { return LoadFinder(run).find(); }

}  // namespace refprof
