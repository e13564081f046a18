// Words the verdict, and the reasons for each entry of a plan and each context that is left alone.
#include "features/tune/tuning_report.h"

#include "abi/contract.h"
#include "features/show/places.h"

namespace refprof {

namespace {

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

std::string contents_of(const Tuning& tuning) {
  std::vector<std::string> parts;
  if (!tuning.loops.empty())
    parts.push_back("prefetching in " + counted(tuning.loops.size(), "loop"));
  if (!tuning.pools.empty()) parts.push_back(counted(tuning.pools.size(), "pool"));
  if (!tuning.huge_pages.empty()) parts.emplace_back("huge pages");
  if (tuning.allocator) parts.push_back(allocator_name(*tuning.allocator));
  const std::string last = parts.back();
  parts.pop_back();
  return parts.empty() ? last : fmt::format("{} and {}", fmt::join(parts, ", "), last);
}

std::string predicted_sentences(const Tuning& tuning) {
  if (tuning.pools.empty()) return "";
  return fmt::format(
      " Predicted for the pools, in memory and allocator time: {} as fast in training, and {} once "
      "the data outgrows the caches, with {:.2f}x the heap.{}",
      times(tuning.training_gain), times(tuning.gain), tuning.memory_ratio,
      tuning.whole_run_gain
          ? fmt::format(
                " By its sampled CPU time, the whole training run becomes about {} as fast.",
                times(*tuning.whole_run_gain))
          : "");
}

std::string measured_verdict(const Tuning& tuning, const Measurement& measured) {
  if (!measured.winner)
    return fmt::format("The plan is empty: no candidate gained in {}.",
                       counted(measured.runs, "timed run"));
  const Confirmation& winner = *measured.winner;
  if (winner.flaw)
    return fmt::format("The plan is empty: the fastest candidate {}.", flaw_words(*winner.flaw));
  const std::string figures = fmt::format(
      "{} as fast in {}, where the program against itself gave {}", with_interval(winner.speedup),
      counted(winner.rounds, "fresh round"), with_interval(winner.control));
  if (!measured.is_confirmed()) {
    return fmt::format(
        "The plan is empty: the fastest candidate was {}. A larger --budget can show smaller "
        "gains.",
        figures);
  }
  return fmt::format("The plan has {}. It measured {}. Peak memory is {:.2f}x.",
                     contents_of(tuning), figures, winner.memory_ratio);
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
  if (pool.has_small_owners)
    why.emplace_back("The owners are small, so each gets a few lines at a time.");
  why.push_back(pool.gain
                    ? fmt::format("This pool alone is predicted to give {}.", times(*pool.gain))
                    : "It is one of the small pools, which gain as a whole.");
  why.push_back(measured_sentence(tuning, kPoolsPart));
  return why;
}

std::string refusal_reason(const Tuning& tuning, const Refusal& refusal) {
  return fmt::format("{} Its best pool would give {}{}.", context_facts(tuning, refusal.context),
                     times(refusal.gain),
                     refusal.cause == Refusal::Cause::memory
                         ? ", but needs more than --memory-budget allows"
                         : "");
}

std::string_view pool_kind(const TunedPool& pool) {
  return !owner_hints(pool).empty() ? "by-owner" : pool.contexts.size() > 1 ? "shared" : "by-site";
}

std::string measured_sentence(const Tuning& tuning, Part part) {
  if (!tuning.measured || !tuning.measured->winner) return "It was not timed.";
  const Measurement& measured = *tuning.measured;
  const auto trial = std::ranges::find_if(
      measured.trials, [&](const Trial& it) { return it.is_kept && it.part == part; });
  return fmt::format("Measured: {} with {} alone, in {}, and {} with the whole plan.",
                     times(trial->speedup.estimate), trial->name, counted(trial->runs, "run"),
                     with_interval(measured.winner->speedup));
}

std::vector<std::string> loop_reasons(const Tuning& tuning, const TunedLoop& loop) {
  std::vector<std::string> ways;
  if (loop.stream_distance != 0)
    ways.push_back(fmt::format("prefetches what came {} visits later in the lap before",
                               loop.stream_distance));
  if (loop.look_ahead_distance != 0)
    ways.push_back(
        fmt::format("works out its address up to {} elements ahead", loop.look_ahead_distance));
  std::vector<std::string> why{fmt::format("Its loads take about {:.0f}% of the time. It {}.",
                                           100 * std::min(loop.time_share, 1.0),
                                           fmt::join(ways, ", and "))};
  if (loop.effect) {
    why.push_back(
        fmt::format("Prefetching won {} of the loop's own {}, and then made it {} as fast.",
                    grouped(loop.effect->wins), counted(loop.effect->trials, "trial"),
                    times(loop.effect->speedup)));
  }
  why.push_back(measured_sentence(tuning, kLoopsPart));
  return why;
}

std::vector<std::string> pages_reasons(const Tuning& tuning, const TunedPages& pages) {
  return {pages.plan.kind == PlanHugePages::Kind::heap
              ? "The whole heap gets huge pages."
              : fmt::format("{} had {} in training, which is visited in no simple order.",
                            pages.plan.place, byte_size(pages.bytes)),
          measured_sentence(tuning, kPagesPart)};
}

std::string with_interval(const SpeedRatio& ratio) {
  return fmt::format("{:.2f}x ({:.2f} to {:.2f})", ratio.estimate, ratio.low, ratio.high);
}

std::string_view flaw_words(Flaw flaw) {
  return std::array{"changes the output or status", "needs more memory than --memory-budget allows",
                    "did not end", "does not apply here", "adds no loop that gains"}
      .at(static_cast<size_t>(flaw));
}

std::string tuning_verdict(const Tuning& tuning) {
  if (tuning.measured) return measured_verdict(tuning, *tuning.measured);
  if (tuning.obstacle && tuning.is_empty())
    return fmt::format("The plan is empty: {}.", *tuning.obstacle);
  const std::string unproven =
      tuning.why_unproven.empty() ? "" : fmt::format(" It is unproven: {}.", tuning.why_unproven);
  if (tuning.is_empty() && !tuning.is_conclusive) {
    return fmt::format("The plan is empty: what was recorded, with {}, gives no pool.{}",
                       counted(tuning.allocations, "allocation"), unproven);
  }
  if (tuning.is_empty()) {
    return fmt::format(
        "The plan is empty: no pool gains clearly on the {} of this training, and no loop.{}",
        counted(tuning.allocations, "allocation"), unproven);
  }
  return fmt::format("The plan has {}.{}{}", contents_of(tuning), unproven,
                     predicted_sentences(tuning));
}

}  // namespace refprof
