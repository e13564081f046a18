// Shares out the samples of each innermost loop, and of the rest of each function, among its uses.
#include "analysis/replay/real_time.h"

#include <cmath>
#include <map>
#include <set>

#include "base/numbers.h"
#include "program/code/loop_heads.h"

namespace refprof {

namespace {

/// About forty samples.
constexpr double kLeastSampledNs = 120e6;
constexpr double kMostUntimedShare = 1.0 / 3;

/// A module and a name.
using FunctionName = std::pair<uint32_t, std::string_view>;

FunctionName function_at(const Catalog& catalog, PcId pc) {
  return {catalog.instructions[pc].pc.module, catalog.instructions[pc].function()};
}

/// For each instruction, a number that it shares with those of its innermost loop, or with those of
/// its function that are in no loop. Numbers count from 1, without gaps.
std::vector<size_t> number_units(const Catalog& catalog, std::span<const PcId> pcs) {
  const std::vector<std::optional<Pc>> heads = innermost_loop_heads(catalog, pcs);
  std::map<std::pair<FunctionName, uint64_t>, size_t> numbers;
  std::vector<size_t> units;
  for (size_t at = 0; at < pcs.size(); ++at) {
    const std::pair key(function_at(catalog, pcs[at]), heads[at].value_or(Pc()).offset);
    units.push_back(numbers.try_emplace(key, numbers.size() + 1).first->second);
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
  RealTime time;
  time.units_.resize(std::ranges::max(units) + 1);
  time.sampled_ns_ = all_ns;
  for (size_t at = 0; at < sampled_ns.size(); ++at)
    time.units_[units[at]].sampled_ns += sampled_ns[at];
  time.unit_of_use_.resize(use_ns.size());
  for (size_t at = 0; at < uses.size(); ++at)
    time.unit_of_use_[uses[at]] = units[sampled_ns.size() + at];
  time.retime(std::move(use_ns));
  return time;
}

void RealTime::retime(std::vector<double> use_ns) {
  use_ns_ = std::move(use_ns);
  for (Unit& unit : units_) unit.modelled_ns = 0;
  for (size_t use = 0; use < use_ns_.size(); ++use)
    units_[unit_of_use_[use]].modelled_ns += use_ns_[use];
}

double RealTime::share_of(std::span<const UseId> uses) const {
  double ns = 0;
  for (const UseId use : uses) {
    const Unit& unit = units_[unit_of_use_[use]];
    ns += unit.sampled_ns * ratio(use_ns_[use], unit.modelled_ns);
  }
  return ns / sampled_ns_;
}

double RealTime::gain(std::span<const double> new_use_ns, double added_share, double trust) const {
  std::vector<double> added_ns(units_.size());
  for (size_t use = 0; use < use_ns_.size(); ++use) {
    added_ns[unit_of_use_[use]] += new_use_ns[use] - use_ns_[use];
  }
  double ns = sampled_ns_ * (1 + added_share);
  for (size_t unit = 0; unit < units_.size(); ++unit) {
    const double kept = std::max(0.0, 1 + ratio(added_ns[unit], units_[unit].modelled_ns));
    const double scaled = units_[unit].sampled_ns * (std::pow(kept, trust) - 1);
    // References that took next to no time can take many times that, and their loop hardly longer.
    ns += added_ns[unit] > 0 ? std::min(scaled, added_ns[unit]) : scaled;
  }
  return sampled_ns_ / ns;
}

}  // namespace refprof
