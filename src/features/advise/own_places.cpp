// Places a traversal at a line of the user's, also if its instructions lie in a library.
#include "features/advise/survey.h"
#include "features/show/places.h"

namespace refprof {

namespace {

bool has_own_line(const Catalog& catalog, PcId pc) {
  return is_own_code(catalog, pc) && user_frame(catalog, pc).line != 0;
}

std::optional<PcId> heaviest(const std::map<PcId, double>& weights) {
  if (weights.empty()) return {};
  return std::ranges::max_element(weights, {}, &std::pair<const PcId, double>::second)->first;
}

/// The user's call that most samples of the instruction's function came from.
std::optional<PcId> sampled_caller(const Profile& profile, PcId pc) {
  const std::vector<Instruction>& all = profile.catalog.instructions;
  const double all_ns = profile.sampled_cpu_ns();
  const double all_accesses = profile.sampled_accesses();
  std::map<PcId, double> weights;
  for (const SampledPlace& place : profile.samples) {
    if (place.own_call != place.pc && all[place.pc].pc.module == all[pc].pc.module &&
        all[place.pc].function() == all[pc].function())
      weights[place.own_call] += ratio(place.cpu_ns, all_ns) + ratio(place.accesses, all_accesses);
  }
  return heaviest(weights);
}

/// The user's instruction that made the last reference before most of the use's.
std::optional<PcId> preceding_instruction(const Replay& replay, const Catalog& catalog,
                                          UseId followed) {
  std::vector<bool> is_own{false};
  for (const UseKey& use : replay.uses().subspan(1))
    is_own.push_back(has_own_line(catalog, use.pc));
  std::map<PcId, double> weights;
  UseId last = kNoUse;
  for (const Batch& batch : replay.excerpt()) {
    for (const Step& step : batch.steps) {
      if (is_own[step.use]) last = step.use;
      if (step.use == followed && last != kNoUse) ++weights[replay.uses()[last].pc];
    }
  }
  return heaviest(weights);
}

}  // namespace

std::optional<PcId> own_instruction_of(const Replay& replay, const Profile& profile, UseId use) {
  const PcId pc = replay.uses()[use].pc;
  if (is_own_code(profile.catalog, pc)) return pc;
  const std::optional<PcId> caller = sampled_caller(profile, pc);
  return caller ? caller : preceding_instruction(replay, profile.catalog, use);
}

void place_traversal(const Replay& replay, const Profile& profile, const TraversalCode& code,
                     Traversal& traversal) {
  const Catalog& catalog = profile.catalog;
  std::vector<UseId> uses = code.links;
  uses.insert(uses.end(), code.members.begin(), code.members.end());
  const std::vector<PcId> pcs = mapped(uses, [&](UseId use) { return replay.uses()[use].pc; });
  auto own = std::ranges::find_if(pcs, [&](PcId pc) { return has_own_line(catalog, pc); });
  if (own == pcs.end())
    own = std::ranges::find_if(pcs, [&](PcId pc) { return is_own_code(catalog, pc); });
  traversal.pc = own != pcs.end() ? *own : pcs.front();
  if (own == pcs.end()) traversal.caller = own_instruction_of(replay, profile, uses.front());
}

}  // namespace refprof
