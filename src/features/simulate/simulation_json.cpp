#include "features/show/json.h"
#include "features/simulate/simulation_report.h"

namespace refprof {

namespace {

Json shape_to_json(const HierarchyShape& shape) {
  Json json{{"levels", Json::array()}, {"tlb", nullptr}};
  for (const CacheShape& level : shape.levels) {
    json["levels"].push_back({{"size_bytes", level.size_bytes()},
                              {"ways", level.ways},
                              {"line_bytes", level.line_bytes}});
  }
  if (shape.tlb) {
    json["tlb"] = {{"entries", shape.tlb->lines},
                   {"ways", shape.tlb->ways},
                   {"page_bytes", shape.tlb->line_bytes}};
  }
  return json;
}

Json result_to_json(const PrefetcherResult& result, const CacheResult& cache, uint64_t accesses) {
  const PrefetcherResult& base = cache.prefetchers.front();
  const MemoryCounts& counts = result.counts;
  Json json{{"misses", counts.misses},
            {"miss_rate", static_cast<double>(counts.misses) /
                              static_cast<double>(std::max<uint64_t>(accesses, 1))},
            {"relative_misses", result.relative_misses(base)},
            {"missed_lines", counts.missed_lines},
            {"outer_misses", counts.outer_misses},
            {"tlb_misses", cache.shape.tlb ? Json(counts.tlb_misses) : Json()}};
  if (&result == &base) return json;
  json.update({{"issued", counts.issued},
               {"useful", counts.useful},
               {"evicted_unused", counts.evicted_unused},
               {"still_resident", counts.still_resident},
               {"redundant", counts.redundant},
               {"late", counts.late},
               {"coverage", result.coverage(base)},
               {"accuracy", result.accuracy()},
               {"extra_traffic", result.extra_traffic(base)},
               {"late_share", result.late_share()}});
  if (result.streams) {
    json.update({{"signatures", result.streams->signatures},
                 {"watched_pcs", result.streams->watched_pcs},
                 {"arrays", result.streams->arrays},
                 {"array_bytes", result.streams->array_bytes}});
  }
  return json;
}

Json cache_to_json(const CacheResult& cache, uint64_t accesses) {
  Json json{{"cache", shape_to_json(cache.shape)}};
  for (const PrefetcherResult& result : cache.prefetchers) {
    json[std::string(name_of(result.prefetcher))] = result_to_json(result, cache, accesses);
  }
  return json;
}

Json with_misses(Json json, const Tally& tally) {
  json.update(
      {{"base_misses", tally.base_misses}, {"misses", tally.misses}, {"removed", tally.removed()}});
  return json;
}

template <typename Place, typename Describe>
Json places_to_json(const std::vector<Attributed<Place>>& places, size_t top, Describe describe) {
  Json json = Json::array();
  for (const auto& row : std::span(places).first(std::min(top, places.size()))) {
    json.push_back(with_misses(describe(row), row.tally));
  }
  return json;
}

}  // namespace

std::string simulation_as_json(const Simulation& simulation, size_t top) {
  Json json{{"command", simulation.run.command},     {"accesses", simulation.accesses()},
            {"truncated", simulation.run.truncated}, {"notes", simulation_notes(simulation)},
            {"train_runs", simulation.train_runs},   {"lead", simulation.options.lead}};
  json["keep_stack"] = simulation.keep_stack;
  json.update(cache_to_json(simulation.caches.front(), simulation.accesses()));
  for (const CacheResult& cache : simulation.caches) {
    json["configurations"].push_back(cache_to_json(cache, simulation.accesses()));
  }

  const MissPlaces& places = simulation.places;
  const Catalog& catalog = places.catalog;
  json["by_line"] = places_to_json(places.lines, top, [&](const auto& row) {
    Json line = to_json(catalog, catalog.instructions[row.place]);
    line["accesses"] = row.tally.accesses;
    return line;
  });
  json["by_origin"] = places_to_json(places.origins, top, [&](const auto& row) {
    return to_json(catalog, catalog.origins[row.place]);
  });
  json["by_signature"] = places_to_json(places.signatures, top, [&](const auto& row) {
    return Json{{"pcs", to_json(catalog, row.place)}, {"accesses", row.tally.accesses}};
  });
  Tally outside = places.total;
  for (const auto& row : places.signatures) outside = outside - row.tally;
  json["outside_signatures"] = with_misses(Json::object(), outside);
  return json_text(json);
}

}  // namespace refprof
