// The result of `tune` as JSON.
#include "abi/contract.h"
#include "features/run/ratio_json.h"
#include "features/tune/tuning_report.h"

namespace refprof {

namespace {

Json context_to_json(const Tuning& tuning, const TunedContext& tuned) {
  const PlanCall& call = tuned.context.calls.front();
  const std::optional<uint8_t>& hint = tuned.context.owner_hint;
  return with(to_json(tuned.origin.place),
              {{"module", tuning.modules[call.module].path},
               {"return_offset", hex(call.return_offset)},
               {"calls", tuned.context.calls.size()},
               {"owner", hint ? Json(pools::kHintNames[*hint]) : Json()},
               {"allocations", tuned.origin.allocations},
               {"least_bytes", tuned.least_bytes},
               {"most_bytes", tuned.most_bytes},
               {"time_share", tuned.time_share}});
}

Json loop_to_json(const Tuning& tuning, const TunedLoop& loop) {
  const auto distance = [](uint32_t visits) { return visits != 0 ? Json(visits) : Json(); };
  const std::optional<LoopEffect>& effect = loop.effect;
  return with(to_json(loop.place), {{"module", tuning.modules[loop.plan.module].path},
                                    {"offset", hex(loop.offset)},
                                    {"stream_distance", distance(loop.stream_distance)},
                                    {"look_ahead_distance", distance(loop.look_ahead_distance)},
                                    {"time_share", std::min(loop.time_share, 1.0)},
                                    {"measured", effect ? Json{{"trials", effect->trials},
                                                               {"wins", effect->wins},
                                                               {"speedup", effect->speedup}}
                                                        : Json()},
                                    {"why", loop_reasons(tuning, loop)}});
}

Json pages_to_json(const Tuning& tuning, const TunedPages& pages) {
  return {{"kind", std::array{"heap", "site", "globals"}.at(static_cast<size_t>(pages.plan.kind))},
          {"why", pages_reasons(tuning, pages)}};
}

Json flaw_to_json(const std::optional<Flaw>& flaw) {
  return flaw ? Json(std::array{"differs", "memory", "hangs", "not-applied", "idle"}.at(
                    static_cast<size_t>(*flaw)))
              : Json();
}

Json trial_to_json(const Trial& trial) {
  Json speedup = trial.runs > 0 ? ratio_json(trial.speedup) : Json();
  if (trial.runs == 1) speedup["low"] = speedup["high"] = nullptr;
  return {{"name", trial.name}, {"kept", trial.is_kept}, {"flaw", flaw_to_json(trial.flaw)},
          {"runs", trial.runs}, {"speedup", speedup},    {"memory_ratio", trial.memory_ratio}};
}

Json measured_to_json(const Measurement& measured) {
  const bool has_rounds = measured.winner && !measured.winner->flaw;
  return {{"confirmed", measured.is_confirmed()},
          {"speedup", has_rounds ? ratio_json(measured.winner->speedup) : Json()},
          {"control", has_rounds ? ratio_json(measured.winner->control) : Json()},
          {"memory_ratio", has_rounds ? Json(measured.winner->memory_ratio) : Json()},
          {"rounds", has_rounds ? measured.winner->rounds : 0},
          {"runs", measured.runs},
          {"plain_seconds", measured.plain_seconds},
          {"output_check", std::array{"exact", "without-numbers", "partly"}.at(
                               static_cast<size_t>(measured.output_check))},
          {"candidates", json_list(measured.trials, trial_to_json)}};
}

}  // namespace

std::string tuning_as_json(const Tuning& tuning) {
  const auto context = std::bind_front(context_to_json, std::cref(tuning));
  const Json pools = json_list(tuning.pools, [&](const TunedPool& pool) {
    return Json{{"kind", pool_kind(pool)},
                {"gain", value_or_null(pool.gain)},
                {"why", pool_reasons(tuning, pool)},
                {"contexts", json_list(pool.contexts, context)}};
  });
  const Json left_alone = json_list(tuning.left_alone, [&](const Refusal& it) {
    const char* cause = it.cause == Refusal::Cause::memory ? "memory" : "no-gain";
    return with(context(it.context), {{"cause", cause}, {"gain", it.gain}});
  });
  return json_text(
      {{"inputs", tuning.inputs},
       {"allocations", tuning.allocations},
       {"gain", tuning.gain},
       {"training_gain", tuning.training_gain},
       {"whole_run_gain", value_or_null(tuning.whole_run_gain)},
       {"memory_ratio", tuning.memory_ratio},
       {"obstacle", value_or_null(tuning.obstacle)},
       {"notes", tuning.notes},
       {"pools", pools},
       {"left_alone", left_alone},
       {"loops", json_list(tuning.loops, std::bind_front(loop_to_json, std::cref(tuning)))},
       {"huge_pages",
        json_list(tuning.huge_pages, std::bind_front(pages_to_json, std::cref(tuning)))},
       {"allocator", value_or_null(tuning.allocator)},
       {"proven", tuning.measured.has_value()},
       {"why_unproven", tuning.measured ? Json() : Json(tuning.why_unproven)},
       {"measured", tuning.measured ? measured_to_json(*tuning.measured) : Json()}});
}

}  // namespace refprof
