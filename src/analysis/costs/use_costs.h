// Shares out each instruction's cost among the origins and fields that its samples fell on.
#pragma once

#include <set>

#include "analysis/costs/use_samples.h"

namespace refprof {

/// The samples of one instruction on one origin and field, in `cost`. Types are looked up only for
/// the sites that matter, as that reads debug info. The instructions `fill_lines` use all fields.
std::vector<UseCost> sampled_fields(const UsesBySite& uses, const SiteTable& sites,
                                    const Catalog& catalog, const std::set<PcId>& fill_lines);

/// `by_pc` has each instruction's cost. The result adds up to those.
std::vector<UseCost> share_out(std::span<const Cost> by_pc, std::vector<UseCost> samples);

}  // namespace refprof
