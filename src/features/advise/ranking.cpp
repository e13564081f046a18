// Drops changes that gain little or no more than a simpler one, and matches them across inputs.
#include "features/advise/survey.h"

#include <fmt/core.h>

#include <cmath>

namespace refprof {

namespace {

/// Smaller gains are within the model's error, and within the noise of most measurements.
constexpr double kLeastLoopGain = 1.1;
/// More work has to gain this much more than less work does.
constexpr double kWorthMoreWork = 1.02;

/// A small gain is a step on the way in a program that waits for memory, and a distraction in one
/// that does not. Nearly any program with large data gains a little from huge pages.
double least_merit(const Advice& advice, const Change& change) {
  const bool heeds_clock = advice.time.is_sampled && advice.is_machine_measured;
  if (heeds_clock && advice.time.waiting_share < 0.15) return 1.1;
  if (change.huge_pages) return 1.05;
  return heeds_clock && advice.time.waiting_share > 0.5 ? 1.02 : 1.03;
}

bool is_worthwhile(const Advice& advice, const Finding& finding) {
  return finding.loop_gain >= kLeastLoopGain &&
         finding.merit >= least_merit(advice, finding.change);
}

bool is_no_more_work(const Change& lesser, const Change& change) {
  return (lesser.prefetch_distance == 0) == (change.prefetch_distance == 0) &&
         lesser.huge_pages == change.huge_pages && lesser.remedy == change.remedy &&
         lesser.fields <= change.fields && lesser.placement <= change.placement;
}

/// One line can allocate through several chains of calls, and one type at several lines.
bool edits_same_source(const Advice& advice, const Finding& one, const Finding& other) {
  const Traversal& first = advice.traversals[one.traversal];
  const Traversal& second = advice.traversals[other.traversal];
  const Site& site = advice.sites[first.site];
  const std::string& type = advice.sites[second.site].layout.name;
  const bool is_only_of_fields =
      one.change == other.change && one.change == Change{one.change.fields};
  if (is_only_of_fields && !type.empty() && site.layout.name == type) return true;
  const bool is_of_loop =
      one.change.remedy == Remedy::interchange || one.change.remedy == Remedy::tile;
  return !is_of_loop && site.origin == advice.sites[second.site].origin && site.layout.name == type;
}

/// Names the code and the data of a finding in a way that holds for any input.
auto subject_of(const Advice& advice, const Finding& finding) {
  const Catalog& catalog = advice.profile.catalog;
  const Traversal& traversal = advice.traversals[finding.traversal];
  const Site& site = advice.sites[traversal.site];
  const Origin& origin = catalog.origins[site.origin];
  const InlineChain& frames = catalog.instructions[traversal.pc].frames;
  // The best distance differs from input to input.
  Change change = finding.change;
  change.prefetch_distance = std::min(change.prefetch_distance, 1U);
  return std::tuple(
      change.huge_pages ? std::string()
                        : fmt::format("{} {} {} {}", catalog.modules[origin.pc.module].identity,
                                      origin.place.line != 0 ? origin.place.line : origin.pc.offset,
                                      origin.place.file, site.layout.name),
      change.is_for_one_traversal() && !frames.empty() ? frames.back().function : "", change);
}

void add_input(const Advice& first, Finding& finding, const Advice& input) {
  const auto subject = subject_of(first, finding);
  const Finding* found = nullptr;
  for (const std::vector<Finding>* list : {&input.rejected, &input.findings}) {
    const auto same =
        std::ranges::find(*list, subject, [&](const Finding& it) { return subject_of(input, it); });
    if (same != list->end()) found = &*same;
  }
  if (&input == &first) found = &finding;
  finding.run_gain_by_input.push_back(found != nullptr ? std::optional(found->run_gain)
                                                       : std::nullopt);
  finding.holds_on_all &= found != nullptr && is_worthwhile(input, *found);
}

double log_gain(const Finding& finding) {
  double sum = 0;
  for (const std::optional<double>& gain : finding.run_gain_by_input)
    sum += std::log(gain.value_or(1));
  return sum;
}

}  // namespace

void rank_findings(std::vector<Finding> tried, Advice& advice) {
  // Rounded, so that a change which two traversals call for is told for the first.
  std::ranges::stable_sort(tried, std::greater(),
                           [](const Finding& it) { return std::round(100 * it.merit); });
  for (const Finding& finding : tried) {
    const bool is_outdone = std::ranges::any_of(tried, [&](const Finding& other) {
      return edits_same_source(advice, other, finding) && is_worthwhile(advice, other) &&
             is_no_more_work(other.change, finding.change) &&
             (other.change != finding.change || &other < &finding) &&
             other.merit * kWorthMoreWork >= finding.merit;
    });
    (is_worthwhile(advice, finding) && !is_outdone ? advice.findings : advice.rejected)
        .push_back(finding);
  }
}

Advice across_inputs(std::vector<Advice> inputs) {
  Advice& first = inputs.front();
  for (const Advice& input : inputs) {
    for (std::vector<Finding>* list : {&first.findings, &first.rejected}) {
      for (Finding& finding : *list) add_input(first, finding, input);
    }
    if (&input == &first) continue;
    const std::string& name = first.inputs.emplace_back(input.inputs.front()).name;
    for (const std::string& note : input.notes)
      first.notes.push_back(fmt::format("{}: {}", name, note));
    const auto is_shared = [&](const Finding& own) {
      return subject_of(first, own) == subject_of(input, input.findings.front());
    };
    if (!input.findings.empty() && std::ranges::none_of(first.findings, is_shared)) {
      first.notes.push_back(name + " has a better finding of its own; name it first to see that");
    }
  }
  if (inputs.size() == 1) return std::move(first);
  std::ranges::stable_sort(first.findings, std::greater(), [](const Finding& finding) {
    return std::pair(finding.holds_on_all, log_gain(finding));
  });
  return std::move(first);
}

}  // namespace refprof
