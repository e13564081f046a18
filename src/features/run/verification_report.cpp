// A verification as text and JSON.
#include <array>

#include "features/run/ratio_json.h"
#include "features/run/verification.h"
#include "features/show/json.h"
#include "features/show/text.h"

namespace refprof {
namespace {

std::string speed_sentence(const Verification& result) {
  if (result.verdict == Verdict::no_clear_difference) {
    return "No clear difference: the change is within the noise of these runs.";
  }
  return fmt::format("{}: with the plan the program runs {:.2f}x as fast.",
                     result.verdict == Verdict::faster ? "Faster" : "Slower",
                     result.speedup.estimate);
}

std::string verdict_sentence(const Verification& result) {
  std::string first = result.has_mismatch()
                          ? "The program behaves differently with the plan: do not use it."
                          : speed_sentence(result);
  if (!result.memory.is_over_budget) return first;
  return fmt::format(
      "{} Over the memory budget: with the plan the peak is {:.2f}x as high, and may grow by only "
      "{}%.",
      first, result.memory.ratio, result.memory.budget_percent);
}

std::vector<std::string> series_row(const char* name, const RunSeries& series,
                                    const SpeedRatio* ratio) {
  std::vector<std::string> cells{name, fmt::format("{:.3f} s", series.median_seconds),
                                 fmt::format("{:.3f} s", series.median_cpu_seconds),
                                 byte_size(series.peak_bytes)};
  if (ratio != nullptr) {
    cells.push_back(fmt::format("{:.2f}x", ratio->estimate));
    cells.push_back(fmt::format("{:.2f} to {:.2f}", ratio->low, ratio->high));
  }
  return cells;
}

const char* agreement_words(Agreement agreement) {
  constexpr std::array kWords{"the same in every run", "DIFFERS with the plan",
                              "not compared: it differs even between runs without the plan"};
  return kWords.at(static_cast<size_t>(agreement));
}

const char* agreement_key(Agreement agreement) {
  return std::array{"same", "differs", "varies"}.at(static_cast<size_t>(agreement));
}

Json series_json(const RunSeries& series) {
  return {{"median_seconds", series.median_seconds},
          {"median_cpu_seconds", series.median_cpu_seconds},
          {"peak_bytes", series.peak_bytes},
          {"seconds", series.seconds}};
}

}  // namespace

std::string verification_as_text(const Verification& result) {
  Table times("<>>>><", {fmt::format("{} each", counted(result.plain.seconds.size(), "run")),
                         "median", "CPU", "peak memory", "speed-up", "95% interval"});
  times.add(series_row("without the plan", result.plain, nullptr));
  times.add(series_row("the same again (control)", result.control, &result.control_ratio));
  times.add(series_row("with the plan", result.pooled, &result.speedup));
  Table checks("<<", {"standard output", agreement_words(result.out)});
  checks.add({"standard error", agreement_words(result.err)});
  checks.add({"exit status", agreement_words(result.status)});
  std::string text =
      fmt::format("{}\n\n{}\n{}", verdict_sentence(result), times.text(), checks.text());
  if (!result.notes.empty()) text += '\n';
  for (const std::string& note : result.notes) add_line(text, "Note: {}.", note);
  return text;
}

std::string verification_as_json(const Verification& result) {
  constexpr std::array kVerdicts{"faster", "slower", "no clear difference"};
  return json_text({{"verdict", kVerdicts.at(static_cast<size_t>(result.verdict))},
                    {"memory",
                     {{"verdict", result.memory.is_over_budget ? "over budget" : "within budget"},
                      {"ratio", result.memory.ratio},
                      {"budget_percent", result.memory.budget_percent}}},
                    {"runs", result.plain.seconds.size()},
                    {"speedup", ratio_json(result.speedup)},
                    {"control", ratio_json(result.control_ratio)},
                    {"plain", series_json(result.plain)},
                    {"plain_again", series_json(result.control)},
                    {"pooled", series_json(result.pooled)},
                    {"mismatch", result.has_mismatch()},
                    {"stdout", agreement_key(result.out)},
                    {"stderr", agreement_key(result.err)},
                    {"exit_status", agreement_key(result.status)},
                    {"notes", result.notes}});
}

}  // namespace refprof
