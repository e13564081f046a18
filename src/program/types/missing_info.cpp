// Asks the modules and units that the code lies in for the problems that they met.
#include "program/types/missing_info.h"

#include <fmt/core.h>

#include "program/objects/namer.h"

namespace refprof {
namespace {

std::string problem_at_instruction(TypeSystem& types, const Pc& pc) {
  if (types.is_runtime(pc.module)) return {};
  DebugModule* module = types.module(pc.module);
  const DebugUnit* unit = module ? module->info().unit_at(pc.offset) : nullptr;
  return unit ? unit->problem : types.problem_of(pc.module);
}

}  // namespace

std::string why_module_lacks_info(TypeSystem& types, uint32_t module) {
  if (std::string problem = types.problem_of(module); !problem.empty()) return problem;
  const std::string name = types.catalog().modules[module].file_name();
  return fmt::format("there is no debug info for {}", name.empty() ? "this code" : name);
}

std::string problem_with_code(TypeSystem& types, const HeapEvidence& evidence) {
  std::vector<PcId> code = evidence.calls;
  if (!code.empty()) code.resize(find_user_frame(types.catalog(), code).call + 1);
  for (const OffsetUse& use : evidence.uses) code.push_back(use.pc);
  for (const PcId id : code) {
    std::string problem = problem_at_instruction(types, types.pc(id));
    if (!problem.empty()) return problem;
  }
  return {};
}

std::string problem_with_definitions(TypeSystem& types) {
  for (uint32_t module = 0; module < types.catalog().modules.size(); ++module) {
    if (types.is_runtime(module)) continue;
    if (std::string problem = types.problem_of(module); !problem.empty()) return problem;
  }
  return {};
}

std::string lack_at_allocation(TypeSystem& types, std::span<const PcId> calls) {
  if (calls.empty()) return {};
  const Pc& pc = types.pc(calls[find_user_frame(types.catalog(), calls).call]);
  if (types.is_runtime(pc.module) || types.code_at(pc)) return {};
  if (!types.module(pc.module)) return why_module_lacks_info(types, pc.module);
  return fmt::format("there is no debug info for the code in {} that allocates them",
                     types.catalog().modules[pc.module].file_name());
}

}  // namespace refprof
