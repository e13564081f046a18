#include "features/advise/advice_report.h"
#include "features/advise/advice_sketch.h"
#include "features/advise/advice_words.h"
#include "features/report/profile_page.h"
#include "features/show/words.h"

namespace refprof {

namespace {

Json finding_for_page(const Advice& advice, const Finding& finding, size_t rank) {
  return {{"rank", rank},
          {"traversal", finding.traversal},
          {"action", finding_action(advice, finding)},
          {"loop_gain", times(finding.loop_gain)},
          {"run_gain", times(finding.run_gain)},
          {"prediction", finding_prediction(finding)},
          {"inputs", finding_inputs(advice, finding)},
          {"holds_on_all", finding.holds_on_all},
          {"sketch", sketch_parts(advice, finding)}};
}

Json traversal_for_page(const Advice& advice, const Traversal& traversal, SourceText& source) {
  Json marks = Json::array();
  for (const SourceMark& mark : source_marks(advice, traversal)) {
    marks.push_back(code_for_page(advice.profile.catalog, mark.pc, mark.frame, source));
    marks.back()["role"] = mark.role;
  }
  return {{"headline", traversal_headline(advice, traversal)},
          {"place", loop_place(advice, traversal)},
          {"evidence", traversal_evidence(advice, traversal)},
          {"marks", marks},
          {"site", traversal.site},
          {"signatures", traversal.signatures}};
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
          {"fields", fields}};
}

}  // namespace

std::string advice_as_html(const Advice& advice, size_t top) {
  SourceText source(advice.profile);
  Json json{{"stall_percent", percent(advice.stall_ns, advice.run_ns)},
            {"line_bytes", line_bytes(advice)},
            {"notes", advice_notes(advice)},
            {"verdict", advice_verdict(advice)},
            {"finding_count", advice.findings.size()}};
  for (const char* list : {"findings", "rejected", "traversals", "sites"}) {
    json[list] = Json::array();
  }
  for (size_t index = 0; index < std::min(top, advice.findings.size()); ++index) {
    json["findings"].push_back(finding_for_page(advice, advice.findings[index], index + 1));
  }
  for (const Finding& finding : advice.rejected) {
    json["rejected"].push_back(finding_for_page(advice, finding, 0));
  }
  for (const Traversal& traversal : advice.traversals) {
    json["traversals"].push_back(traversal_for_page(advice, traversal, source));
  }
  for (const Site& site : advice.sites) json["sites"].push_back(site_for_page(advice, site));
  return profile_page(advice.profile, SIZE_MAX, std::move(json), source);
}

}  // namespace refprof
