// The result of `tune` for a terminal.
#include "features/show/text.h"
#include "features/tune/tuning_report.h"

namespace refprof {

namespace {

constexpr size_t kShownEntries = 8;

void add_trials(std::string& text, const Measurement& measured) {
  Table table("<>>>><", {"each candidate alone", "runs", "speed-up", "95% interval", "memory"});
  for (const Trial& trial : measured.trials) {
    const SpeedRatio& it = trial.speedup;
    table.add({trial.name, trial.runs > 0 ? std::to_string(trial.runs) : "",
               trial.runs > 0 ? fmt::format("{:.2f}x", it.estimate) : "",
               trial.runs > 2 ? fmt::format("{:.2f} to {:.2f}", it.low, it.high) : "",
               fmt::format("{:.2f}x", trial.memory_ratio),
               trial.flaw == Flaw::memory ? "too large"
               : trial.flaw               ? std::string(flaw_words(*trial.flaw))
               : trial.is_kept            ? "kept"
                                          : ""});
  }
  if (!measured.trials.empty()) text += '\n' + table.text();
  constexpr std::array kChecks{
      "Each run's output and status were checked",
      "The numbers in the output vary, so each run's words and status were checked",
      "The output varies, so only what stays the same was checked, and the status"};
  text += '\n';
  add_paragraph(text, "",
                fmt::format("{}; files were not. There were {}, and a plain one takes {:.2f} s.",
                            kChecks.at(static_cast<size_t>(measured.output_check)),
                            counted(measured.runs, "run"), measured.plain_seconds));
}

void add_entry(std::string& text, const std::string& title,
               const std::vector<std::string>& reasons) {
  text += '\n';
  add_line(text, "{}", title);
  // The last is what the whole part measured, which the table shows.
  for (const std::string& reason : std::span(reasons).first(reasons.size() - 1))
    add_paragraph(text, "  ", reason);
}

void add_count_of_rest(std::string& text, size_t entries) {
  if (entries > kShownEntries) add_line(text, "The plan has {} more.", entries - kShownEntries);
}

}  // namespace

std::string tuning_as_text(const Tuning& tuning) {
  std::string text;
  for (const std::string& ending : tuning.endings) add_line(text, "{}", ending);
  add_paragraph(text, "", tuning_verdict(tuning));
  if (tuning.obstacle && (tuning.measured || !tuning.is_empty()))
    add_paragraph(text, "Note: ", "no pool was tried: " + *tuning.obstacle);
  for (const std::string& note : tuning.notes) {
    if (std::ranges::count(tuning.endings, note) == 0) add_paragraph(text, "Note: ", note);
  }
  if (tuning.measured) add_trials(text, *tuning.measured);
  for (size_t number = 0; const TunedLoop& loop : top_of(tuning.loops, kShownEntries))
    add_entry(text, fmt::format("Loop {}: {}", ++number, loop.plan.place),
              loop_reasons(tuning, loop));
  add_count_of_rest(text, tuning.loops.size());
  for (const TunedPages& pages : tuning.huge_pages)
    add_entry(text, "Huge pages", pages_reasons(tuning, pages));
  for (size_t number = 0; const TunedPool& pool : top_of(tuning.pools, kShownEntries))
    add_entry(text, fmt::format("Pool {}: {}", ++number, pool_kind(pool)),
              pool_reasons(tuning, pool));
  add_count_of_rest(text, tuning.pools.size());
  if (!tuning.left_alone.empty()) text += "\nLeft alone:\n";
  for (const Refusal& refusal : tuning.left_alone) {
    add_paragraph(text, "  ", refusal_reason(tuning, refusal));
  }
  return text;
}

}  // namespace refprof
