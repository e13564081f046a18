// Shares out the samples of each innermost loop, and of the rest of each function, among its uses.
#include "analysis/replay/real_time.h"

#include <map>
#include <set>

#include "base/numbers.h"
#include "program/code/loop_heads.h"

namespace refprof {

namespace {

/// About a hundred samples.
constexpr double kLeastSampledNs = 300e6;
constexpr double kMostUntimedShare = 1.0 / 3;

/// A module and a name.
using FunctionName = std::pair<uint32_t, std::string_view>;

FunctionName function_at(const Catalog& catalog, PcId pc) {
  return {catalog.instructions[pc].pc.module, catalog.instructions[pc].function()};
}

/// For each instruction, a number that it shares with those of its innermost loop, or with those of
/// its function that are in no loop. Numbers are below the count of instructions.
std::vector<size_t> number_units(const Catalog& catalog, std::span<const PcId> pcs) {
  const std::vector<std::optional<Pc>> heads = innermost_loop_heads(catalog, pcs);
  std::map<std::pair<FunctionName, uint64_t>, size_t> numbers;
  std::vector<size_t> units;
  for (size_t at = 0; at < pcs.size(); ++at) {
    const std::pair key(function_at(catalog, pcs[at]), heads[at].value_or(Pc()).offset);
    units.push_back(numbers.try_emplace(key, numbers.size()).first->second);
  }
  return units;
}

}  // namespace

std::optional<RealTime> RealTime::of(const Replay& replay, std::vector<double> use_ns) {
  Recording& recording = replay.recording();
  const Catalog& catalog = recording.namer().catalog();
  // The sampled instructions come first, and then those of the uses in their functions.
  std::vector<PcId> pcs;
  std::vector<double> sampled_ns;
  std::set<FunctionName> functions;
  double all_ns = 0;
  for (const SampledStacks::Stack& stack : recording.facts().samples.all()) {
    if (stack.cpu_ns == 0) continue;
    pcs.push_back(stack.calls.front());
    sampled_ns.push_back(stack.cpu_ns);
    functions.insert(function_at(catalog, pcs.back()));
    all_ns += stack.cpu_ns;
  }
  const BurstSummary& bursts = recording.bursts();
  if (all_ns < kLeastSampledNs) return {};
  if (bursts.bursts > 0 && bursts.untimed_share > kMostUntimedShare) return {};
  std::vector<size_t> uses;
  for (size_t use = 1; use < use_ns.size(); ++use) {
    const PcId pc = replay.uses()[use].pc;
    if (!functions.contains(function_at(catalog, pc))) continue;
    uses.push_back(use);
    pcs.push_back(pc);
  }

  const std::vector<size_t> units = number_units(catalog, pcs);
  const auto units_of_uses = std::span(units).last(uses.size());
  std::vector<double> shares(units.size());
  std::vector<double> modelled_ns(units.size());
  for (size_t at = 0; at < sampled_ns.size(); ++at) shares[units[at]] += sampled_ns[at] / all_ns;
  for (size_t at = 0; at < uses.size(); ++at) modelled_ns[units_of_uses[at]] += use_ns[uses[at]];
  RealTime time;
  time.share_per_ns_.resize(use_ns.size());
  for (size_t at = 0; at < uses.size(); ++at) {
    time.share_per_ns_[uses[at]] = ratio(shares[units_of_uses[at]], modelled_ns[units_of_uses[at]]);
  }
  time.use_ns_ = std::move(use_ns);
  return time;
}

double RealTime::share_of(std::span<const UseId> uses) const {
  double share = 0;
  for (const UseId use : uses) share += share_per_ns_[use] * use_ns_[use];
  return share;
}

double RealTime::gain(std::span<const double> new_use_ns, double added_share) const {
  double time = 1 + added_share;
  for (size_t use = 0; use < use_ns_.size(); ++use) {
    time += share_per_ns_[use] * (new_use_ns[use] - use_ns_[use]);
  }
  return 1 / time;
}

}  // namespace refprof
