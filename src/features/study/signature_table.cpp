// Numbers the signatures alike in all profiles, and sorts them into categories.
#include "features/study/signature_table.h"

#include <map>
#include <set>

#include "analysis/profile/catalog_union.h"
#include "base/error.h"

namespace refprof {

std::vector<uint32_t> ShareTable::count_inputs() const {
  std::vector<uint32_t> counts(events);
  for (const std::vector<Share>& shares : inputs) {
    for (const auto& [event, percent] : shares) ++counts[event];
  }
  return counts;
}

SignatureTable::SignatureTable(std::span<const NamedProfile> profiles) {
  CatalogUnion catalogs;
  absl::flat_hash_map<std::vector<PcId>, uint32_t> signature_events;
  absl::flat_hash_map<std::vector<PcId>, uint32_t> set_events;
  for (const auto& [name, profile] : profiles) {
    const CatalogUnion::Mapping mapping = catalogs.add(profile.catalog);
    const double hot_heat = profile.hot_heat();
    std::map<uint32_t, double> by_signature;
    std::map<uint32_t, double> by_set;
    for (const Signature& signature : profile.signatures) {
      const auto [known, is_new] =
          signature_events.try_emplace(mapping.translate(signature.pcs), signatures.size());
      if (is_new) {
        signatures.push_back(known->first);
        const std::set<PcId> pcs(known->first.begin(), known->first.end());
        set_of.push_back(
            set_events.try_emplace({pcs.begin(), pcs.end()}, set_events.size()).first->second);
      }
      by_signature[known->second] += 100 * signature.heat / hot_heat;
      by_set[set_of[known->second]] += 100 * signature.heat / hot_heat;
    }
    exact.inputs.emplace_back(by_signature.begin(), by_signature.end());
    sets.inputs.emplace_back(by_set.begin(), by_set.end());
  }
  exact.events = signatures.size();
  sets.events = set_events.size();
  catalog = std::move(catalogs.catalog());
}

Categories categorise(const SignatureTable& table) {
  const size_t inputs = table.exact.inputs.size();
  REFPROF_ASSERT(inputs >= 2);
  const std::vector<uint32_t> with_order = table.exact.count_inputs();
  const std::vector<uint32_t> with_set = table.sets.count_inputs();
  Categories result{table.catalog};
  for (size_t event = 0; event < table.signatures.size(); ++event) {
    const Category category = with_order[event] > 1               ? Category::same_order
                              : with_set[table.set_of[event]] > 1 ? Category::same_set
                                                                  : Category::unmatched;
    result.signatures.push_back({table.signatures[event], category, with_order[event]});
  }
  for (const std::vector<ShareTable::Share>& shares : table.exact.inputs) {
    CategoryShares& sums = result.by_input.emplace_back();
    double in_all = 0;
    for (const auto& [event, percent] : shares) {
      CategorisedSignature& signature = result.signatures[event];
      signature.share += percent / static_cast<double>(inputs);
      if (signature.category == Category::same_order) sums.same_order += percent;
      if (signature.category == Category::same_set) sums.same_set += percent;
      if (signature.category == Category::unmatched) sums.unmatched += percent;
      if (signature.inputs == inputs) in_all += percent;
    }
    if (inputs > 2 && sums.same_order > 0) sums.stability = 100 * in_all / sums.same_order;
  }
  std::ranges::stable_sort(result.signatures, std::greater<>(), &CategorisedSignature::share);
  return result;
}

}  // namespace refprof
