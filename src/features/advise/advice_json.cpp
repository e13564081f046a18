// Advice as JSON.
#include "features/advise/advice_report.h"
#include "features/advise/advice_words.h"
#include "features/show/json.h"
#include "features/show/places.h"

namespace refprof {

namespace {

constexpr std::array kPlacementNames{"unchanged", "by-site", "by-instance", "by-visit"};

Json allocation_to_json(const Advice& advice, const Site& site) {
  return to_json(advice.profile.catalog, advice.profile.catalog.origins[site.origin]);
}

Json finding_to_json(const Advice& advice, const Finding& finding) {
  const Traversal& traversal = advice.traversals[finding.traversal];
  const Site& site = advice.sites[traversal.site];
  const std::vector<std::string_view> kinds = finding.change.kinds();
  Json json{{"kind", kinds.empty() ? Json() : Json(kinds.front())},
            {"kinds", kinds},
            {"type", text_or_null(site.layout.name)},
            {"fields", field_names(site, finding.fields)}};
  json.update(to_json(user_frame(advice.profile.catalog, traversal.pc)));
  return with(
      json, {{"placement", kPlacementNames[static_cast<size_t>(finding.change.placement)]},
             {"prefetch_distance", finding.change.prefetch_distance},
             {"node_bytes", finding.node_bytes},
             {"loop_gain", finding.loop_gain},
             {"run_gain", finding.run_gain},
             {"whole_run_gain", value_or_null(finding.whole_run_gain)},
             {"stall_removed", finding.stall_removed},
             {"run_gain_by_input", json_list(finding.run_gain_by_input, value_or_null<double>)},
             {"holds_on_all", finding.holds_on_all},
             {"tune_suffices", finding.tune_suffices},
             {"link_fields", field_names(site, traversal.link_fields)},
             {"allocation", allocation_to_json(advice, site)},
             {"site", traversal.site},
             {"traversal", finding.traversal},
             {"summary",
              fmt::format("{} {} {}", traversal_headline(advice, traversal),
                          traversal_evidence(advice, traversal), finding_advice(advice, finding))},
             {"sketch", sketch_text(advice, finding)}});
}

Json traversal_to_json(const Advice& advice, const Traversal& traversal) {
  const Catalog& catalog = advice.profile.catalog;
  const Site& site = advice.sites[traversal.site];
  Json json{{"kind", name_of(traversal.kind)},
            {"type", text_or_null(site.layout.name)},
            {"link_fields", field_names(site, traversal.link_fields)},
            {"hot_fields", field_names(site, traversal.hot_fields)}};
  json.update(to_json(user_frame(catalog, traversal.pc)));
  return with(json, {{"pc", to_json(catalog, catalog.instructions[traversal.pc])},
                     {"allocation", allocation_to_json(advice, site)},
                     {"site", traversal.site},
                     {"stride_bytes", traversal.stride_bytes},
                     {"visits", traversal.visits},
                     {"walks", traversal.walks},
                     {"nodes", traversal.nodes},
                     {"length", traversal.length()},
                     {"repetitions", traversal.repetitions()},
                     {"instances", traversal.instances},
                     {"interleaving", traversal.interleaving},
                     {"stability", traversal.stability},
                     {"lines_per_visit", traversal.lines_per_visit},
                     {"bytes_used_per_line", traversal.bytes_used_per_line},
                     {"stall_share", traversal.stall_share},
                     {"time_share", value_or_null(traversal.time_share)},
                     {"signatures", traversal.signatures},
                     {"summary", traversal_headline(advice, traversal)}});
}

Json site_to_json(const Advice& advice, const Site& site) {
  Json fields = Json::array();
  for (size_t index = 0; index < site.layout.fields.size(); ++index) {
    const Field& field = site.layout.fields[index];
    fields.push_back({{"name", field.name},
                      {"declaration", text_or_null(field.declaration)},
                      {"offset", hex(field.offset)},
                      {"size_bytes", field.size_bytes},
                      {"references", site.field_references[index]}});
  }
  return {{"type", text_or_null(site.layout.name)},
          {"type_basis", site.type_basis},
          {"allocation", allocation_to_json(advice, site)},
          {"objects", site.objects},
          {"is_array", site.is_array},
          {"size_bytes", site.layout.size_bytes},
          {"stall_share", site.stall_share},
          {"fields", fields}};
}

Json shape_to_json(const CacheShape& shape) {
  return {{"lines", shape.lines}, {"ways", shape.ways}, {"line_bytes", shape.line_bytes}};
}

}  // namespace

std::string advice_as_json(const Advice& advice, size_t top) {
  const auto list = [&](const auto& items, auto convert) {
    return json_list(items, std::bind_front(convert, std::cref(advice)));
  };
  return json_text({{"findings", list(top_of(advice.findings, top), finding_to_json)},
                    {"rejected", list(advice.rejected, finding_to_json)},
                    {"traversals", list(advice.traversals, traversal_to_json)},
                    {"sites", list(advice.sites, site_to_json)},
                    {"notes", advice_notes(advice)},
                    {"inputs", mapped(advice.inputs, &InputRun::name)},
                    {"references", advice.profile.references()},
                    {"bursts", advice.bursts.bursts},
                    {"kept_share", advice.bursts.share},
                    {"run_ns", advice.run_ns},
                    {"stall_ns", advice.stall_ns},
                    {"caches", json_list(advice.machine.levels, shape_to_json)},
                    {"tlb", advice.machine.tlb ? shape_to_json(*advice.machine.tlb) : Json()}});
}

}  // namespace refprof
