// A comparison as text and JSON: the overlap by each match, and the signatures that explain it.
#include "features/compare/comparing.h"
#include "features/show/json.h"
#include "features/show/places.h"

namespace refprof {

namespace {

constexpr std::array kMatches{Match::exact, Match::hybrid, Match::set};

std::string metrics_table(const Comparison& comparison) {
  Table table("<>>>>>", {"Match", "Overlap", "Static coverage", "Dynamic coverage", "Similarity",
                         "Relative entropy"});
  const auto add = [&](std::string_view name, const Metrics& metrics) {
    table.add({std::string(name), percent_text(metrics.overlap),
               percent_text(100 * metrics.static_coverage),
               percent_text(100 * metrics.dynamic_coverage),
               fmt::format("{:.3f}", metrics.similarity),
               fmt::format("{:.2f} bits", metrics.relative_entropy)});
  };
  if (comparison.catalog.has_plain_events()) {
    add("by name", comparison.exact);
  } else {
    for (const Match match : kMatches) {
      if (!comparison.why_cut_otherwise) add(name_of(match), comparison.under(match));
    }
    add("instruction", comparison.instruction);
  }
  return table.text();
}

void add_verdict(std::string& text, const Comparison& comparison, Match match) {
  const double overlap = comparison.under(match).overlap;
  if (comparison.catalog.has_plain_events()) {
    add_line(text, "Overlap     {:5.1f}%  of the counts are common to both", overlap);
    return;
  }
  const LostOverlap lost = comparison.lost(match);
  add_line(text, "Overlap     {:5.1f}%  of the heat is common to both, by {} match", overlap,
           name_of(match));
  add_line(text, "Lost        {:5.1f}%  to code that ran in other proportions", lost.proportions);
  add_line(text, "            {:5.1f}%  to code that ran in another order", lost.order);
}

std::string fates_table(const Comparison& comparison) {
  constexpr std::array kMeanings{"in both",
                                 "in one; the other has its instructions in another order",
                                 "only in the train profile", "only in the test profile"};
  const bool plain = comparison.catalog.has_plain_events();
  Table table("<>>><", {plain ? "Events" : "Signatures", "Count", "Of test", "Of train"});
  for (const Fate fate : kFates) {
    if (plain && fate == Fate::reordered) continue;
    const FateGroup group = comparison.group(fate);
    table.add({std::string(name_of(fate)), grouped(group.signatures.size()),
               percent_text(group.share.test), percent_text(group.share.train),
               kMeanings[static_cast<size_t>(fate)]});
  }
  return table.text();
}

void add_signatures(std::string& text, const Comparison& comparison, Fate fate, size_t top) {
  const FateGroup group = comparison.group(fate);
  for (size_t at = 0; at < std::min(top, group.signatures.size()); ++at) {
    const ComparedSignature& signature = *group.signatures[at];
    text += '\n';
    add_line(text, "{} #{}  {:.2f}% of test, {:.2f}% of train", name_of(fate), at + 1,
             signature.share.test, signature.share.train);
    for (const std::string& line : describe_pcs(comparison.catalog, signature.pcs)) {
      add_line(text, "  {}", line);
    }
  }
}

Json metrics_to_json(const Metrics& metrics, bool are_known) {
  Json json{{"overlap", metrics.overlap},
            {"static_coverage", metrics.static_coverage},
            {"dynamic_coverage", metrics.dynamic_coverage},
            {"similarity", metrics.similarity},
            {"relative_entropy", metrics.relative_entropy}};
  if (!are_known) std::fill(json.begin(), json.end(), nullptr);
  return json;
}

Json group_to_json(const Comparison& comparison, Fate fate, size_t top) {
  const FateGroup group = comparison.group(fate);
  const Json signatures = json_list(top_of(group.signatures, top), [&](const auto* it) {
    return with({{"test_share", it->share.test}, {"train_share", it->share.train}},
                signature_name(comparison.catalog, it->pcs));
  });
  return {{"count", group.signatures.size()},
          {"test_share", group.share.test},
          {"train_share", group.share.train},
          {"signatures", signatures}};
}

}  // namespace

std::string comparison_as_text(const Comparison& comparison, const ComparisonView& view) {
  std::string text;
  add_line(text, "Test        {}", view.test_name);
  add_line(text, "Train       {}{}", fmt::join(view.train_names, ", "),
           view.train_names.size() > 1 ? " (merged, scaled)" : "");
  if (const auto& matched = comparison.matched_code) {
    add_line(text,
             "Builds      differ; matched code makes {:.1f}% of the test's references and {:.1f}% "
             "of the train's",
             matched->test, matched->train);
  }
  if (const auto& why = comparison.why_cut_otherwise) {
    add_paragraph(text, "Note        ",
                  "Only instructions can be compared, and no signatures: " + *why + ".");
    return text + '\n' + metrics_table(comparison);
  }
  add_verdict(text, comparison, view.match);
  text += '\n' + metrics_table(comparison) + '\n' + fates_table(comparison);
  for (const Fate fate : kFates) add_signatures(text, comparison, fate, view.top);
  return text;
}

std::string comparison_as_json(const Comparison& comparison, const ComparisonView& view) {
  const bool has_signatures = !comparison.why_cut_otherwise;
  Json json{{"test", view.test_name}, {"train", view.train_names}, {"match", name_of(view.match)}};
  json.update(metrics_to_json(comparison.under(view.match), has_signatures));
  json["overlap"] = Json::object();
  const auto add = [&](std::string_view name, const Json& metrics) {
    json["overlap"][std::string(name)] = metrics["overlap"];
    json["metrics"][std::string(name)] = metrics;
  };
  for (const Match match : kMatches)
    add(name_of(match), metrics_to_json(comparison.under(match), has_signatures));
  add("instruction", metrics_to_json(comparison.instruction, true));
  const auto& matched = comparison.matched_code;
  json["matched_code"] =
      matched ? Json{{"test", matched->test}, {"train", matched->train}} : Json();
  json["why_no_signatures"] = value_or_null(comparison.why_cut_otherwise);
  const LostOverlap lost = comparison.lost(view.match);
  json["lost_overlap"] =
      has_signatures ? Json{{"proportions", lost.proportions}, {"order", lost.order}} : Json();
  for (const Fate fate : kFates) {
    json[std::string(name_of(fate))] = group_to_json(comparison, fate, view.top);
  }
  return json_text(json);
}

}  // namespace refprof
