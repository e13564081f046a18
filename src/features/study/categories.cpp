#include "features/study/categories.h"

namespace refprof {

Categories categorise(const SignatureTable& table) {
  const size_t inputs = table.exact.inputs.size();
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
