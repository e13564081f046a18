// A simulation as JSON. The first cache's results are at the top level, and in `configurations`.
#include "features/show/json.h"
#include "features/show/text.h"
#include "features/simulate/simulation_report.h"

namespace refprof {

namespace {

Json shape_to_json(const HierarchyShape& shape) {
  const auto level = [](const CacheShape& it) { return to_json(it); };
  Json json{{"levels", json_list(shape.levels, level)}, {"tlb", nullptr}};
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

Json misses_to_json(const Tally& tally) {
  return {
      {"base_misses", tally.base_misses}, {"misses", tally.misses}, {"removed", tally.removed()}};
}

}  // namespace

std::string simulation_as_json(const Simulation& simulation, size_t top) {
  Json json{{"command", simulation.run.command},
            {"accesses", simulation.accesses()},
            {"truncated", simulation.run.truncated},
            {"notes", simulation_notes(simulation)},
            {"train_runs", simulation.train_runs},
            {"lead", simulation.options.lead},
            {"matched_code", value_or_null(simulation.matched_percent)}};
  json["keep_stack"] = simulation.keep_stack;
  json.update(cache_to_json(simulation.caches.front(), simulation.accesses()));
  for (const CacheResult& cache : simulation.caches) {
    json["configurations"].push_back(cache_to_json(cache, simulation.accesses()));
  }

  const MissPlaces& places = simulation.places;
  const Catalog& catalog = places.catalog;
  json["by_line"] = json_list(top_of(places.lines, top), [&](const auto& row) {
    Json line = to_json(catalog, catalog.instructions[row.place]);
    line["accesses"] = row.tally.accesses;
    return with(line, misses_to_json(row.tally));
  });
  json["by_origin"] = json_list(top_of(places.origins, top), [&](const auto& row) {
    return with(to_json(catalog, catalog.origins[row.place]), misses_to_json(row.tally));
  });
  json["by_signature"] = json_list(top_of(places.signatures, top), [&](const auto& row) {
    return with({{"pcs", to_json(catalog, row.place)}, {"accesses", row.tally.accesses}},
                misses_to_json(row.tally));
  });
  Tally outside = places.total;
  for (const auto& row : places.signatures) outside = outside - row.tally;
  json["outside_signatures"] = misses_to_json(outside);
  return json_text(json);
}

}  // namespace refprof
