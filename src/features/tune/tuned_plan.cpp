// Builds the plan that `refprof run` follows from the result of tuning.
#include <cmath>

#include "features/run/plan_file.h"
#include "features/tune/tuning_report.h"

namespace refprof {

namespace {

/// What the other parts leave of the budget. The share is of a peak that they have raised.
uint32_t history_percent_of(const Tuning& tuning) {
  const double growth = std::max({tuning.memory_ratio - 1, tuning.measured_growth, 0.0});
  const double left = std::max(tuning.memory_percent - 100 * growth, 0.0);
  return static_cast<uint32_t>(std::floor(0.95 * left / (1 + growth)));
}

}  // namespace

Plan plan_of(const Tuning& tuning) {
  Plan plan{.modules = {tuning.modules.front()}};
  // The plan is tied only to the modules that it uses.
  const auto renumber = [&](uint32_t& module) {
    module = index_or_append(plan.modules, tuning.modules[module]);
  };
  for (const std::string& input : tuning.inputs) plan.notes.push_back("Trained on: " + input);
  plan.notes.push_back(tuning_verdict(tuning));
  plan.notes.push_back(memory_budget_note(tuning.memory_percent));
  for (const Refusal& refusal : tuning.left_alone) {
    plan.notes.push_back("Left alone: " + refusal_reason(tuning, refusal));
  }
  for (const TunedPool& tuned_pool : tuning.pools) {
    PlanPool& pool = plan.pools.emplace_back(PlanPool{
        .why = pool_reasons(tuning, tuned_pool), .has_small_owners = tuned_pool.has_small_owners});
    for (const TunedContext& tuned : tuned_pool.contexts) {
      PlanContext& context = pool.contexts.emplace_back(tuned.context);
      context.place = call_place(tuning, tuned);
      for (PlanCall& call : context.calls) renumber(call.module);
    }
  }
  if (tuning.allocator)
    plan.allocator = {*tuning.allocator, {measured_sentence(tuning, kAllocatorPart)}};
  for (const TunedPages& tuned : tuning.huge_pages) {
    PlanHugePages& pages = plan.huge_pages.emplace_back(tuned.plan);
    pages.why = pages_reasons(tuning, tuned);
    renumber(pages.call.module);
  }
  for (const TunedLoop& tuned : tuning.loops) {
    PlanLoop& loop = plan.loops.emplace_back(tuned.plan);
    loop.why = loop_reasons(tuning, tuned);
    renumber(loop.module);
  }
  if (!plan.loops.empty()) plan.history_percent = history_percent_of(tuning);
  return plan;
}

}  // namespace refprof
