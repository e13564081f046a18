// Words the reasons for each pool, and for each context that is left alone.
#include "features/tune/tuning_report.h"

#include "abi/contract.h"
#include "features/show/json.h"
#include "features/show/places.h"

namespace refprof {

namespace {

constexpr size_t kShownPools = 8;

std::string context_facts(const Tuning& tuning, const TunedContext& tuned) {
  std::string sizes = grouped(tuned.least_bytes);
  if (tuned.most_bytes != tuned.least_bytes) sizes += " to " + grouped(tuned.most_bytes);
  return fmt::format("{} makes {} of {} bytes, which take {:.0f}% of the modelled time.",
                     call_place(tuning, tuned), counted(tuned.origin.allocations, "object"), sizes,
                     100 * tuned.time_share);
}

std::vector<std::string_view> owner_hints(const TunedPool& pool) {
  std::vector<std::string_view> names;
  for (const TunedContext& tuned : pool.contexts) {
    if (tuned.context.owner_hint) names.push_back(pools::kHintNames[*tuned.context.owner_hint]);
  }
  return names;
}

std::string_view pool_kind(const TunedPool& pool) {
  return !owner_hints(pool).empty() ? "by-owner" : pool.contexts.size() > 1 ? "shared" : "by-site";
}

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

}  // namespace

std::string call_place(const Tuning& tuning, const TunedContext& tuned) {
  return describe(tuning.catalog, tuned.origin.pc, tuned.origin.place);
}

std::vector<std::string> pool_reasons(const Tuning& tuning, const TunedPool& pool) {
  std::vector<std::string> why;
  for (const TunedContext& tuned : pool.contexts) why.push_back(context_facts(tuning, tuned));
  if (pool.contexts.size() > 1) {
    why.emplace_back("They are visited in turn, so they share the pool.");
  }
  if (const auto hints = owner_hints(pool); !hints.empty()) {
    why.push_back(
        fmt::format("The owner is in {}: with it {:.0f}% of visits go on to a neighbour, and "
                    "without it {:.0f}%.",
                    fmt::join(hints, " and "), 100 * pool.closeness, 100 * pool.plain_closeness));
  }
  why.push_back(pool.gain
                    ? fmt::format("This pool alone is predicted to give {}.", times(*pool.gain))
                    : "It is one of the small pools, which gain as a whole.");
  return why;
}

std::string refusal_reason(const Tuning& tuning, const Refusal& refusal) {
  return fmt::format("{} Its best pool would give {}{}.", context_facts(tuning, refusal.context),
                     times(refusal.gain),
                     refusal.cause == Refusal::Cause::memory
                         ? ", but needs more than --memory-budget allows"
                         : "");
}

std::string tuning_verdict(const Tuning& tuning) {
  if (tuning.obstacle) return fmt::format("The plan is empty: {}.", *tuning.obstacle);
  if (tuning.pools.empty() && !tuning.is_conclusive) {
    return fmt::format("The plan is empty: what was recorded, with {}, gives no pool.",
                       counted(tuning.allocations, "allocation"));
  }
  if (tuning.pools.empty()) {
    return fmt::format("The plan is empty: no pool gains clearly on the {} of this training.",
                       counted(tuning.allocations, "allocation"));
  }
  return fmt::format(
      "{}. Predicted for memory and allocator time: {} as fast in training, and {} once the data "
      "outgrows the caches, with {:.2f}x the heap.{}",
      counted(tuning.pools.size(), "pool"), times(tuning.training_gain), times(tuning.gain),
      tuning.memory_ratio,
      tuning.whole_run_gain
          ? fmt::format(
                " By its sampled CPU time, the whole training run becomes about {} as fast.",
                times(*tuning.whole_run_gain))
          : "");
}

std::string tuning_as_text(const Tuning& tuning) {
  std::string text;
  for (const std::string& ending : tuning.endings) add_line(text, "{}", ending);
  add_paragraph(text, "", tuning_verdict(tuning));
  for (const std::string& note : tuning.notes) {
    if (std::ranges::count(tuning.endings, note) == 0) add_paragraph(text, "Note: ", note);
  }
  for (size_t index = 0; index < std::min(kShownPools, tuning.pools.size()); ++index) {
    text += '\n';
    add_line(text, "Pool {}: {}", index + 1, pool_kind(tuning.pools[index]));
    for (const std::string& reason : pool_reasons(tuning, tuning.pools[index])) {
      add_paragraph(text, "  ", reason);
    }
  }
  if (tuning.pools.size() > kShownPools) {
    add_line(text, "The plan has {} more.", tuning.pools.size() - kShownPools);
  }
  if (!tuning.left_alone.empty()) text += "\nLeft alone:\n";
  for (const Refusal& refusal : tuning.left_alone) {
    add_paragraph(text, "  ", refusal_reason(tuning, refusal));
  }
  return text;
}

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
  return json_text({{"inputs", tuning.inputs},
                    {"allocations", tuning.allocations},
                    {"gain", tuning.gain},
                    {"training_gain", tuning.training_gain},
                    {"whole_run_gain", value_or_null(tuning.whole_run_gain)},
                    {"memory_ratio", tuning.memory_ratio},
                    {"obstacle", value_or_null(tuning.obstacle)},
                    {"notes", tuning.notes},
                    {"pools", pools},
                    {"left_alone", left_alone}});
}

}  // namespace refprof
