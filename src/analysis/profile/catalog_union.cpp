#include "analysis/profile/catalog_union.h"

namespace refprof {

std::vector<PcId> CatalogUnion::Mapping::translate(const std::vector<PcId>& own_pcs) const {
  std::vector<PcId> translated = own_pcs;
  for (PcId& pc : translated) pc = pcs[pc];
  return translated;
}

CatalogUnion::Mapping CatalogUnion::add(const Catalog& added) {
  std::vector<uint32_t> modules;
  for (const Module& module : added.modules) {
    const auto [known, is_new] = modules_.try_emplace(module.identity, catalog_.modules.size());
    if (is_new) catalog_.modules.push_back(module);
    modules.push_back(known->second);
  }
  Mapping mapping;
  for (const Instruction& instruction : added.instructions) {
    const Pc pc{modules[instruction.pc.module], instruction.pc.offset};
    const auto [known, is_new] =
        pcs_.try_emplace({pc.module, pc.offset}, catalog_.instructions.size());
    if (is_new) catalog_.instructions.push_back({pc, instruction.frames});
    mapping.pcs.push_back(known->second);
  }
  for (Origin origin : added.origins) {
    origin.pc.module = modules[origin.pc.module];
    const auto [known, is_new] = origins_.try_emplace(origin.key(), catalog_.origins.size());
    if (is_new) {
      catalog_.origins.push_back(origin);
    } else if (origin.kind == RegionKind::heap) {
      catalog_.origins[known->second].allocations += origin.allocations;
      catalog_.origins[known->second].allocated_bytes += origin.allocated_bytes;
    }
    mapping.origins.push_back(known->second);
  }
  return mapping;
}

}  // namespace refprof
