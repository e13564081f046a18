// Follows which modules are loaded where, and numbers PCs in the order in which they are met.
#include "program/objects/code_map.h"

#include "base/error.h"
#include "base/ids.h"

namespace refprof {

Module program_of(const std::vector<Module>& modules) {
  // The program and its dynamic loader are mapped before all else, in either order.
  for (const Module& module : modules) {
    if (!module.identity.empty() && !module.is_dynamic_loader()) return module;
  }
  return {"a trace that names no program"};
}

uint32_t CodeMap::load(const ModuleLoad& load) {
  const uint32_t module =
      find_or_append(module_by_identity_, load.identity, modules_, {load.path, load.identity});
  file_bytes_.resize(modules_.size(), load.file_bytes);
  loaded_[load.start] = {load.size_bytes, load.bias, module};
  return module;
}

PcId CodeMap::reserve(uint64_t address) {
  Pc pc{0, address};
  const auto below = loaded_.lower_bound(address);
  if (below != loaded_.end() && address - below->first < below->second.size_bytes) {
    pc = {below->second.module, address - below->second.bias};
  }
  const auto [known, added] = pc_ids_.try_emplace({pc.module, pc.offset}, next_id<PcId>(pcs_));
  if (added) {
    if (pcs_.size() == kMaxPcs) {
      fail("more than {} distinct instructions touch memory, which is the limit", kMaxPcs);
    }
    pcs_.push_back(pc);
    addresses_.push_back(address);
    is_used_.push_back(false);
  }
  return known->second;
}

}  // namespace refprof
