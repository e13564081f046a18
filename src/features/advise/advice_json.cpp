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

Json working_set_to_json(std::span<const MissRate> rates) {
  return json_list(rates, [](const MissRate& it) {
    return Json{{"cache_bytes", it.cache_bytes}, {"miss_share", it.share}};
  });
}

Json sharing_to_json(const Advice& advice, const std::optional<SharedLine>& line) {
  if (!line) return {};
  const Json sides = json_list(line->sides, [&](const SharedLine::Side& side) {
    const Site& site = advice.sites[side.site];
    const std::optional<uint32_t> field = field_at(site, side.offset);
    return with(to_json(user_frame(advice.profile.catalog, side.pc)),
                {{"thread", side.thread},
                 {"writes", side.is_store},
                 {"site", side.site},
                 {"element", site.is_array ? Json(side.offset / site.layout.size_bytes) : Json()},
                 {"field", field ? Json(site.layout.fields[*field].name) : Json()}});
  });
  return {{"kind", line->is_false ? "false" : "true"}, {"sides", sides}};
}

Json finding_to_json(const Advice& advice, const Finding& finding) {
  const Traversal& traversal = advice.traversals[finding.traversal];
  const Site& site = advice.sites[traversal.site];
  const std::vector<std::string_view> kinds = finding.change.kinds();
  Json json{{"kind", kinds.empty() ? Json() : Json(kinds.front())},
            {"kinds", kinds},
            {"type", text_or_null(site.layout.name)},
            {"fields", field_names(site, finding.fields)}};
  json.update(to_json(loop_frame(advice, traversal)));
  return with(
      json, {{"placement", kPlacementNames[static_cast<size_t>(finding.change.placement)]},
             {"prefetch_distance", finding.change.prefetch_distance},
             {"tile_size", finding.tile_size},
             {"node_bytes", finding.node_bytes},
             {"loop_gain", finding.loop_gain},
             {"run_gain", finding.run_gain},
             {"whole_run_gain", value_or_null(finding.whole_run_gain)},
             {"gain_range", Json::array({finding.range.low, finding.range.high})},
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
             {"sharing", sharing_to_json(advice, traversal.evidence.shared_line)},
             {"reason", text_or_null(finding_reason(advice, finding))},
             {"check", text_or_null(finding_check(advice, finding))},
             {"sketch", sketch_text(advice, finding)}});
}

Json traversal_to_json(const Advice& advice, const Traversal& traversal) {
  const Catalog& catalog = advice.profile.catalog;
  const Site& site = advice.sites[traversal.site];
  Json json{{"kind", name_of(traversal.kind)},
            {"type", text_or_null(site.layout.name)},
            {"link_fields", field_names(site, traversal.link_fields)},
            {"hot_fields", field_names(site, traversal.hot_fields)}};
  json.update(to_json(loop_frame(advice, traversal)));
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
                     {"sharing", sharing_to_json(advice, traversal.evidence.shared_line)},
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
          {"fields", fields},
          {"working_set", working_set_to_json(site.working_set)}};
}

Json shape_to_json(const CacheShape& shape) {
  return {{"lines", shape.lines}, {"ways", shape.ways}, {"line_bytes", shape.line_bytes}};
}

Json time_to_json(const Advice& advice) {
  const Json spots = json_list(advice.time.hot_spots, [&](const HotSpot& spot) {
    return with(to_json(user_frame(advice.profile.catalog, spot.pc)), {{"share", spot.share}});
  });
  return {{"sampled", advice.time.is_sampled},
          {"waiting_share", advice.time.waiting_share},
          {"streaming_share", advice.time.streaming_share},
          {"hot_spots", spots}};
}

Json forecast_to_json(const Advice& advice) {
  if (!advice.forecast) return {};
  const auto& [finding, bytes_now, bytes_then] = *advice.forecast;
  return with(to_json(loop_frame(advice, advice.traversals[finding.traversal])),
              {{"kinds", finding.change.kinds()},
               {"loop_gain", finding.loop_gain},
               {"bytes_now", bytes_now},
               {"bytes_then", bytes_then}});
}

Json machine_to_json(const Advice& advice) {
  const HierarchyShape machine = as_typical_server(advice.machine);
  const Delays& delays = machine.delays;
  const auto in_ns = [](Picoseconds time) { return static_cast<double>(time) / 1000; };
  return {
      {"measured", advice.is_machine_measured},
      {"cache_latencies_ns",
       json_list(std::span(delays.latency).first(machine.levels.size()), in_ns)},
      {"memory_latency_ns", in_ns(delays.latency.back())},
      {"memory_bytes_per_ns", kModelLineBytes / in_ns(delays.stream_occupancy.back())},
      {"page_walk_ns", in_ns(delays.page_walk.back())},
      {"walk_share_on_huge_pages", static_cast<double>(delays.walk_percent_on_huge_pages) / 100},
      {"tlb_reach_bytes", machine.second_tlb->size_bytes()}};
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
                    {"diagnosis", advice_diagnosis(advice)},
                    {"time", time_to_json(advice)},
                    {"forecast", forecast_to_json(advice)},
                    {"working_set", working_set_to_json(advice.working_set)},
                    {"machine", machine_to_json(advice)},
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
