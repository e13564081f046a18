// Builds the plan that `refprof run` follows from the result of tuning.

#include "features/run/plan_file.h"
#include "features/tune/tuning_report.h"

namespace refprof {

Plan plan_of(const Tuning& tuning) {
  Plan plan{.modules = {tuning.modules.front()}};
  for (const std::string& input : tuning.inputs) plan.notes.push_back("Trained on: " + input);
  plan.notes.push_back(tuning_verdict(tuning));
  plan.notes.push_back(memory_budget_note(tuning.memory_percent));
  for (const Refusal& refusal : tuning.left_alone) {
    plan.notes.push_back("Left alone: " + refusal_reason(tuning, refusal));
  }
  for (const TunedPool& tuned_pool : tuning.pools) {
    PlanPool& pool = plan.pools.emplace_back(PlanPool{.why = pool_reasons(tuning, tuned_pool)});
    for (const TunedContext& tuned : tuned_pool.contexts) {
      PlanContext& context = pool.contexts.emplace_back(tuned.context);
      context.place = call_place(tuning, tuned);
      // The plan is tied only to the modules that it uses.
      for (PlanCall& call : context.calls)
        call.module = index_or_append(plan.modules, tuning.modules[call.module]);
    }
  }
  return plan;
}

}  // namespace refprof
