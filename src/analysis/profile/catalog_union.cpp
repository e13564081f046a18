// Matches modules by identity, instructions by PC, events by name and origins by their key.
#include "analysis/profile/catalog_union.h"

#include "base/ids.h"

namespace refprof {

std::vector<PcId> CatalogUnion::Mapping::translate(const std::vector<PcId>& own_pcs) const {
  std::vector<PcId> translated = own_pcs;
  for (PcId& pc : translated) pc = pcs[pc];
  return translated;
}

CatalogUnion::Mapping CatalogUnion::add(const Catalog& added) {
  std::vector<uint32_t> modules;
  for (const Module& module : added.modules) {
    modules.push_back(find_or_append(modules_, module.identity, catalog_.modules, module));
  }
  Mapping mapping;
  for (const Instruction& instruction : added.instructions) {
    Pc pc{modules[instruction.pc.module], instruction.pc.offset};
    if (added.has_plain_events()) {
      const std::string& event = added.events[pc.offset];
      pc.offset = find_or_append(events_, event, catalog_.events, event);
    }
    mapping.pcs.push_back(find_or_append(pcs_, {pc.module, pc.offset}, catalog_.instructions,
                                         {pc, instruction.frames}));
    // An instruction that did not run has no frames.
    InlineChain& frames = catalog_.instructions[mapping.pcs.back()].frames;
    if (frames.empty()) frames = instruction.frames;
  }
  for (Origin origin : added.origins) {
    origin.pc.module = modules[origin.pc.module];
    const auto [known, is_new] =
        origins_.try_emplace(origin.key(), next_id<OriginId>(catalog_.origins));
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
