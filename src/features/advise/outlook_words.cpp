// Says what a run without findings shows all the same, and what it cannot.
#include "features/advise/advice_words.h"
#include "features/show/places.h"

namespace refprof {

namespace {

constexpr double kLeastLimitingShare = 0.4;
constexpr double kLeastNotableShare = 0.15;

std::string where_time_goes(const Advice& advice) {
  const Catalog& catalog = advice.profile.catalog;
  const char* basis =
      advice.time.is_sampled ? "sampled CPU time" : "modelled time of its references";
  if (advice.time.hot_spots.empty()) return fmt::format("No loop has much of the {}.", basis);
  const auto spots = mapped(advice.time.hot_spots, [&](const HotSpot& spot) {
    const std::string function = user_frame(catalog, spot.pc).function;
    return fmt::format("{:.0f}% {}at {}", 100 * spot.share,
                       function.empty() ? "" : "in " + function + ' ', place_of(advice, spot.pc));
  });
  return fmt::format("Of the {}, the run spends {}.", basis, in_prose(spots));
}

std::string whether_memory_limits(const Advice& advice) {
  const double share = advice.time.waiting_share;
  if (!advice.time.is_sampled) {
    return fmt::format(
        "{}: the model has the references wait for {:.0f}% of their time. The run was too short or "
        "not "
        "live, so there are no samples of its real time, which computing may dominate.",
        share < kLeastNotableShare ? "Memory is not the limit" : "Memory may be the limit",
        100 * share);
  }
  if (advice.time.streaming_share >= std::max(share, kLeastLimitingShare)) {
    return fmt::format(
        "Memory's bandwidth is the limit: {:.0f}% of the time goes to dense loops that stream "
        "through more data than the caches hold. Only smaller elements or fewer passes can help "
        "those.",
        100 * advice.time.streaming_share);
  }
  return fmt::format("{}: the run waits for it about {:.0f}% of the time.",
                     share >= kLeastLimitingShare  ? "Memory is the limit"
                     : share >= kLeastNotableShare ? "Memory is not the main limit"
                                                   : "Memory is not the limit",
                     100 * share);
}

std::string what_was_tried(const Advice& advice) {
  std::vector<std::string> tried;
  for (const Finding& finding : advice.rejected) {
    for (const std::string_view kind : finding.change.kinds())
      index_or_append(tried, std::string(kind));
  }
  if (tried.empty()) return "Nothing in the run called for a change, so none was tried.";
  return fmt::format(
      "Tried, with too little gain: {}. Nothing in the run called for the other kinds.",
      in_prose(tried));
}

std::string forecast_sentence(const Advice& advice, const Forecast& forecast) {
  const Traversal& traversal = advice.traversals[forecast.finding.traversal];
  return fmt::format(
      "A small input may hide a problem. The loop at {} uses about {} of {}. If that grows to "
      "about {}, "
      "{} times as much, `{}` is likely to make the loop {} as fast. Record an input of that size "
      "to see.",
      loop_place(advice, traversal), byte_size(forecast.bytes_now),
      site_name(advice, advice.sites[traversal.site]), byte_size(forecast.bytes_then),
      grouped(forecast.bytes_then / forecast.bytes_now),
      fmt::join(forecast.finding.change.kinds(), "` with `"), times(forecast.finding.loop_gain));
}

}  // namespace

std::vector<std::string> advice_diagnosis(const Advice& advice) {
  std::vector<std::string> sentences;
  if (advice.findings.empty() && advice.profile.references() > 0) {
    sentences = {where_time_goes(advice), whether_memory_limits(advice), what_was_tried(advice)};
    if (advice.forecast) sentences.push_back(forecast_sentence(advice, *advice.forecast));
    sentences.push_back(
        fmt::format("refprof does not see the cost of branches, of fetching instructions, of the "
                    "stack, of page faults, "
                    "system calls and locks, or of other cores that use up the memory's "
                    "bandwidth{}. Nor does it know a better algorithm.",
                    advice.bursts.bursts > 0 ? ", or a short phase between the bursts" : ""));
  }
  // False sharing is a finding. True sharing has no remedy that could be replayed.
  for (const Traversal& traversal : advice.traversals) {
    const std::optional<SharedLine>& line = traversal.evidence.shared_line;
    if (line && !line->is_false) index_or_append(sentences, sharing_sentence(advice, *line));
  }
  return sentences;
}

}  // namespace refprof
