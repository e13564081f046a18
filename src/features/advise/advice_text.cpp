// Advice as text: each traversal's evidence and findings, and then what was rejected.
#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>

#include "features/advise/advice_report.h"
#include "features/advise/advice_words.h"
#include "features/show/places.h"
#include "features/show/run_notes.h"
#include "features/show/source_text.h"

namespace refprof {

namespace {

constexpr size_t kShownRejections = 8;
constexpr size_t kShownTraversals = 5;

/// The indices of the `top` best findings, in a list for each traversal, with the best list first.
std::vector<std::vector<size_t>> findings_by_traversal(const Advice& advice, size_t top) {
  std::vector<std::vector<size_t>> groups;
  for (size_t index = 0; index < std::min(top, advice.findings.size()); ++index) {
    const auto group = std::ranges::find_if(groups, [&](const std::vector<size_t>& members) {
      return advice.findings[members.front()].traversal == advice.findings[index].traversal;
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(index);
  }
  return groups;
}

void add_evidence(std::string& text, const Advice& advice, const Traversal& traversal,
                  SourceText& source) {
  add_paragraph(text, "", traversal_headline(advice, traversal));
  add_paragraph(text, "  ", traversal_evidence(advice, traversal));
  add_paragraph(text, "  ", type_doubt(advice, advice.sites[traversal.site]));
  text += '\n';
  for (const SourceMark& mark : source_marks(advice, traversal)) {
    add_line(text, "  {:<10}  {}", mark.role,
             describe(advice.profile.catalog, mark.pc, mark.frame));
    const std::string line = source.line_at(mark.pc, mark.frame);
    if (!line.empty()) add_line(text, "  {:<10}  | {}", "", line);
  }
}

/// `sketched` holds the parts of sketches that were already shown for this traversal.
void add_finding(std::string& text, const Advice& advice, size_t index,
                 std::set<std::string>& sketched) {
  const Finding& finding = advice.findings[index];
  const std::string rank = fmt::format("  #{:<2} ", index + 1);
  const std::string margin(rank.size(), ' ');
  text += '\n';
  add_paragraph(text, rank, finding_advice(advice, finding));
  add_paragraph(text, margin, finding_reason(advice, finding));
  add_paragraph(text, margin, finding_prediction(finding));
  add_paragraph(text, margin, finding_check(advice, finding));
  add_paragraph(text, margin, finding_inputs(advice, finding));
  for (const std::string& part : sketch_parts(advice, finding)) {
    if (!sketched.insert(part).second) continue;
    text += '\n';
    const std::vector<std::string> lines = absl::StrSplit(part, '\n');
    for (const std::string& line : lines) add_line(text, "{}  {}", margin, line);
  }
}

void add_rejected(std::string& text, const Advice& advice) {
  if (advice.rejected.empty()) return;
  Table table("<>><", {"Loop at", "Loop", "Run", "Change"});
  const size_t shown = std::min(kShownRejections, advice.rejected.size());
  for (const Finding& finding : std::span(advice.rejected).first(shown)) {
    table.add({loop_place(advice, advice.traversals[finding.traversal]), times(finding.loop_gain),
               times(finding.whole_run_gain.value_or(finding.run_gain)),
               finding_action(advice, finding)});
  }
  text += "\nTried, but too little gain or no better than a finding:\n" + table.text();
  if (shown < advice.rejected.size()) {
    add_line(text, "  and {} more (--format json has all)", advice.rejected.size() - shown);
  }
}

void add_unadvised(std::string& text, const Advice& advice) {
  size_t shown = 0;
  for (uint32_t index = 0; index < advice.traversals.size() && shown < kShownTraversals; ++index) {
    const auto concerns_it = [&](const Finding& finding) {
      return finding.traversal == index || std::ranges::count(finding.together, index) > 0;
    };
    if (std::ranges::any_of(advice.findings, concerns_it)) continue;
    if (shown++ == 0) text += "\nTraversals without a finding:\n";
    add_paragraph(text, "  ", traversal_headline(advice, advice.traversals[index]));
  }
}

std::string advice_heading(const Advice& advice, const SourceText& source) {
  std::string text;
  const std::vector<std::string> endings = ending_sentences(advice.inputs);
  for (const std::string& ending : endings) add_line(text, "{}", ending);
  add_line(text, "{}; stalls are {:.0f}% of their modelled time. {}",
           counted(advice.profile.references(), "reference"),
           percent(advice.stall_ns, advice.run_ns), advice_verdict(advice));
  for (const std::string& note : advice_notes(advice)) {
    if (std::ranges::count(endings, note) == 0) add_paragraph(text, "Note: ", note);
  }
  for (const std::string& note : source.notes()) add_paragraph(text, "Note: ", note);
  return text;
}

}  // namespace

std::string advice_as_text(const Advice& advice, size_t top) {
  std::string text;
  SourceText source(advice.profile);
  for (const std::vector<size_t>& group : findings_by_traversal(advice, top)) {
    text += '\n';
    add_evidence(text, advice, advice.traversals[advice.findings[group.front()].traversal], source);
    std::set<std::string> sketched;
    for (const size_t index : group) add_finding(text, advice, index, sketched);
  }
  if (top < advice.findings.size()) {
    text += '\n';
    add_line(text, "{} (--top N shows more)",
             counted(advice.findings.size() - top, "other finding"));
  }
  for (const std::string& paragraph : advice_diagnosis(advice)) {
    text += '\n';
    add_paragraph(text, "", paragraph);
  }
  add_unadvised(text, advice);
  add_rejected(text, advice);
  return advice_heading(advice, source) + text;
}

}  // namespace refprof
