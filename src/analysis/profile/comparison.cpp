// Translates both profiles into one catalog, and measures them under each kind of match.
#include "analysis/profile/comparison.h"

#include <algorithm>

#include "analysis/profile/catalog_union.h"
#include "base/ids.h"

namespace refprof {

namespace {

/// Events named by lists of PCs, in the order of their first mention.
struct EventTable {
  size_t add(const std::vector<PcId>& pcs, const EventWeights& weights) {
    const size_t index = find_or_append(indices, pcs, events, {});
    events[index] += weights;
    return index;
  }

  std::vector<EventWeights> events;
  absl::flat_hash_map<std::vector<PcId>, size_t> indices;
};

bool in_both(const EventWeights& event) { return event.test > 0 && event.train > 0; }

void match_by_sets(const std::vector<EventWeights>& exact, Comparison& comparison) {
  EventTable sets;
  std::vector<size_t> set_of;
  for (size_t index = 0; index < exact.size(); ++index) {
    set_of.push_back(sets.add(sorted_distinct(comparison.signatures[index].pcs), exact[index]));
  }
  std::vector<EventWeights> hybrid(sets.events.size());
  for (size_t index = 0; index < exact.size(); ++index) {
    comparison.signatures[index].set_is_shared = in_both(sets.events[set_of[index]]);
    if (in_both(exact[index])) {
      hybrid.push_back(exact[index]);
    } else {
      hybrid[set_of[index]] += exact[index];
    }
  }
  comparison.set = measure(sets.events);
  comparison.hybrid = measure(hybrid);
}

}  // namespace

std::string_view name_of(Match match) {
  return match == Match::exact ? "exact" : match == Match::set ? "set" : "hybrid";
}

std::string_view name_of(Fate fate) {
  return std::array{"matched", "reordered", "lost", "new"}[static_cast<size_t>(fate)];
}

Fate ComparedSignature::fate() const {
  if (in_both(share)) return Fate::matched;
  if (set_is_shared) return Fate::reordered;
  return share.test > 0 ? Fate::added : Fate::lost;
}

FateGroup Comparison::group(Fate fate) const {
  FateGroup group;
  for (const ComparedSignature& signature : signatures) {
    if (signature.fate() != fate) continue;
    group.signatures.push_back(&signature);
    group.share += signature.share;
  }
  std::ranges::stable_sort(group.signatures, std::greater(), [](const ComparedSignature* it) {
    return std::max(it->share.test, it->share.train);
  });
  return group;
}

LostOverlap Comparison::lost(Match match) const {
  const double all = 100 - under(match).overlap;
  const double proportions = std::min(all, 100 - instruction.overlap);
  return {proportions, all - proportions};
}

Comparison compare(const Profile& test, const Profile& train, const std::string& test_name,
                   const std::string& train_name) {
  Comparison comparison;
  CatalogUnion catalogs;
  EventTable exact;
  std::vector<EventWeights> by_pc;
  const auto add_side = [&](const Profile& profile, double EventWeights::*side) {
    const CatalogUnion::Mapping mapping = catalogs.add(profile.catalog, profile.references_by_pc);
    if (mapping.is_other_build) {
      comparison.matched_code = {
          0, matched_percent(test_name, catalogs.catalog(), train_name, profile, mapping)};
    }
    by_pc.resize(catalogs.catalog().instructions.size());
    for (size_t pc = 0; pc < mapping.pcs.size(); ++pc) {
      by_pc[mapping.pcs[pc]].*side += profile.references_by_pc[pc];
    }
    const double hot_heat = profile.hot_heat();
    for (const Signature& signature : profile.signatures) {
      std::vector<PcId> pcs = mapping.translate(signature.pcs);
      EventWeights weights;
      weights.*side = signature.heat;
      const size_t index = exact.add(pcs, weights);
      if (index == comparison.signatures.size()) comparison.signatures.push_back({std::move(pcs)});
      comparison.signatures[index].share.*side += 100 * signature.heat / hot_heat;
    }
  };
  add_side(test, &EventWeights::test);
  add_side(train, &EventWeights::train);
  comparison.exact = measure(exact.events);
  comparison.instruction = measure(by_pc);
  if (comparison.matched_code)
    comparison.matched_code->test = 100 * comparison.instruction.dynamic_coverage;
  match_by_sets(exact.events, comparison);
  comparison.catalog = std::move(catalogs.catalog());
  return comparison;
}

}  // namespace refprof
