// Advice as HTML: the profile's page, with the data that findings.js adds to it.
#include "embedded/kFindingsScript.h"
#include "embedded/kFindingsStyle.h"
#include "features/advise/advice_report.h"
#include "features/advise/advice_words.h"
#include "features/report/profile_page.h"
#include "features/show/places.h"

namespace refprof {

namespace {

Json finding_for_page(const Advice& advice, const Finding& finding, size_t rank) {
  return {{"rank", rank},
          {"traversal", finding.traversal},
          {"action", finding_action(advice, finding)},
          {"loop_gain", times(finding.loop_gain)},
          {"run_gain", times(finding.whole_run_gain.value_or(finding.run_gain))},
          {"range", range_text(finding.range)},
          {"reason", finding_reason(advice, finding)},
          {"check", finding_check(advice, finding)},
          {"prediction", finding_prediction(finding)},
          {"inputs", finding_inputs(advice, finding)},
          {"holds_on_all", finding.holds_on_all},
          {"sketch", sketch_parts(advice, finding)}};
}

Json traversal_for_page(const Advice& advice, const Traversal& traversal, SourceText& source) {
  const Json marks = json_list(source_marks(advice, traversal), [&](const SourceMark& it) {
    return with(code_for_page(advice.profile.catalog, it.pc, it.frame, source),
                {{"role", it.role}});
  });
  return {{"headline", traversal_headline(advice, traversal)},
          {"place", loop_place(advice, traversal)},
          {"evidence", traversal_evidence(advice, traversal)},
          {"marks", marks},
          {"site", traversal.site},
          {"signatures", traversal.signatures}};
}

Json points_for_page(std::span<const MissRate> rates) {
  return json_list(rates, [](const MissRate& it) {
    return Json{{"x", it.cache_bytes}, {"y", 100 * it.share}};
  });
}

Json site_for_page(const Advice& advice, const Site& site) {
  Json fields = Json::array();
  for (const Field& field : site.layout.fields) {
    fields.push_back({{"name", field.name},
                      {"declaration", field.declaration},
                      {"offset", field.offset},
                      {"size", field.size_bytes},
                      {"references", site.field_references[fields.size()]}});
  }
  return {{"type", site.layout.name},
          {"doubt", type_doubt(advice, site)},
          {"origin", site.origin},
          {"objects", counted(site.objects, site.is_array ? "array" : "object")},
          {"size", site.layout.size_bytes},
          {"stall_share", site.stall_share},
          {"place", site_place(advice, site)},
          {"working_set", points_for_page(site.working_set)},
          {"fields", fields}};
}

}  // namespace

std::string advice_as_html(const Advice& advice, size_t top) {
  SourceText source(advice.profile);
  size_t rank = 0;
  const auto ranked = [&](const Finding& it) { return finding_for_page(advice, it, ++rank); };
  const auto rejected = [&](const Finding& it) { return finding_for_page(advice, it, 0); };
  const auto traversal = [&](const Traversal& it) {
    return traversal_for_page(advice, it, source);
  };
  const auto site = [&](const Site& it) { return site_for_page(advice, it); };
  const Json data{
      {"stall_percent", percent(advice.stall_ns, advice.run_ns)},
      {"line_bytes", advice.machine.levels[0].line_bytes},
      {"verdict", advice_verdict(advice)},
      {"diagnosis", advice_diagnosis(advice)},
      {"working_set", points_for_page(advice.working_set)},
      {"is_in_bursts", advice.bursts.bursts > 0},
      {"cache_bytes", json_list(advice.machine.levels, std::mem_fn(&CacheShape::size_bytes))},
      {"finding_count", advice.findings.size()},
      {"findings", json_list(top_of(advice.findings, top), ranked)},
      {"rejected", json_list(advice.rejected, rejected)},
      {"traversals", json_list(advice.traversals, traversal)},
      {"sites", json_list(advice.sites, site)}};
  return profile_page(advice.profile, SIZE_MAX, advice_notes(advice), source,
                      {data, kFindingsStyle, kFindingsScript});
}

}  // namespace refprof
