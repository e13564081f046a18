// Advice for other tools: CSV, pprof and callgrind.
#include "base/csv.h"
#include "features/advise/advice_report.h"
#include "features/advise/advice_words.h"
#include "features/report/samples.h"
#include "features/show/places.h"

namespace refprof {

namespace {

constexpr Measure kStallTime{"stall", "nanoseconds", "Modelled memory stall time (ns)"};

Samples samples_of(const Advice& advice) {
  const Catalog& catalog = advice.profile.catalog;
  Samples samples{{kStallTime, kAllReferences}};
  Rounder rounder;
  for (const Use& use : advice.uses) {
    samples.rows.push_back({use.pc,
                            describe(catalog, catalog.origins[use.origin]),
                            use.field,
                            {rounder.next(use.stall_ns), static_cast<int64_t>(use.references)}});
  }
  return samples;
}

}  // namespace

std::string advice_as_csv(const Advice& advice, size_t top) {
  const Catalog& catalog = advice.profile.catalog;
  const auto list_cell = [](const auto& words) {
    return csv_text_cell(fmt::format("{}", fmt::join(words, " ")));
  };
  std::string text =
      "rank,kinds,type,fields,function,file,line,site,stall_share,loop_gain,run_gain,"
      "stall_removed,holds_on_all,change,whole_run_gain,least_gain,most_gain\n";
  size_t rank = 0;
  for (const Finding& finding : top_of(advice.findings, top)) {
    const Traversal& traversal = advice.traversals[finding.traversal];
    const Site& site = advice.sites[traversal.site];
    text += fmt::format(
        "{},{},{},{},{},{},{:.4g},{:.4g},{:.4g},{:.4g},{},{},{},{:.4g},{:.4g}\n", ++rank,
        list_cell(finding.change.kinds()), csv_text_cell(site.layout.name),
        list_cell(field_names(site, finding.fields)), frame_as_csv(loop_frame(advice, traversal)),
        csv_text_cell(describe(catalog, catalog.origins[site.origin])), traversal.stall_share,
        finding.loop_gain, finding.run_gain, finding.stall_removed, finding.holds_on_all,
        csv_text_cell(finding_action(advice, finding)),
        finding.whole_run_gain ? fmt::format("{:.4g}", *finding.whole_run_gain) : "",
        finding.range.low, finding.range.high);
  }
  return text;
}

std::string advice_as_pprof(const Advice& advice) {
  return samples_as_pprof(advice.profile, samples_of(advice));
}

std::string advice_as_callgrind(const Advice& advice) {
  return samples_as_callgrind(advice.profile, samples_of(advice));
}

}  // namespace refprof
