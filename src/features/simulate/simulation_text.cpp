// A simulation as text: tables of each cache's misses, and of where in the program they occur.
#include "features/show/places.h"
#include "features/show/run_notes.h"
#include "features/simulate/simulation_report.h"

namespace refprof {

namespace {

std::string describe_ways(const CacheShape& shape) {
  if (shape.ways == shape.lines) return "fully associative";
  return shape.ways == 1 ? "direct-mapped" : fmt::format("{}-way", shape.ways);
}

void add_shape(std::string& text, const HierarchyShape& shape) {
  for (size_t level = 0; level < shape.levels.size(); ++level) {
    const CacheShape& cache = shape.levels[level];
    add_line(text, "{:<11} {}, {}, {}-byte lines",
             shape.levels.size() == 1 ? "Cache" : fmt::format("Cache L{}", level + 1),
             byte_size(cache.size_bytes()), describe_ways(cache), cache.line_bytes);
  }
  if (shape.tlb) {
    add_line(text, "TLB         {} entries, {}, {} pages", shape.tlb->lines,
             describe_ways(*shape.tlb), byte_size(shape.tlb->line_bytes));
  }
}

/// Whether the prefetcher works from other runs' profiles, and not from the run's own.
bool uses_train_runs(const Simulation& simulation, Prefetcher prefetcher) {
  return prefetcher == Prefetcher::streams && simulation.train_runs > 0;
}

std::string prefetcher_label(const Simulation& simulation, Prefetcher prefetcher) {
  if (uses_train_runs(simulation, prefetcher)) return "streams, expected";
  if (prefetcher == Prefetcher::base) return "none (base)";
  return prefetcher >= Prefetcher::streams ? "streams, ideal" : std::string(name_of(prefetcher));
}

std::string misses_table(const Simulation& simulation, const CacheResult& cache) {
  std::vector<std::string> heading{"Prefetcher", "Misses", "Miss rate", "Of base"};
  for (size_t level = 2; level <= cache.shape.levels.size(); ++level) {
    heading.push_back(fmt::format("L{} misses", level));
  }
  if (cache.shape.tlb) heading.emplace_back("TLB misses");
  Table table("<>>>>>>>", heading);
  for (const PrefetcherResult& result : cache.prefetchers) {
    const MemoryCounts& counts = result.counts;
    std::vector<std::string> row{
        prefetcher_label(simulation, result.prefetcher), grouped(counts.misses),
        fmt::format("{:.2f}%", percent(counts.misses, simulation.accesses())),
        fmt::format("{:.3f}", result.relative_misses(cache.prefetchers.front()))};
    for (const uint64_t misses : counts.outer_misses) row.push_back(grouped(misses));
    if (cache.shape.tlb) row.push_back(grouped(counts.tlb_misses));
    table.add(row);
  }
  return table.text();
}

void add_prefetch_tables(std::string& text, const Simulation& simulation,
                         const CacheResult& cache) {
  Table quality("<>>>>>", {"Prefetcher", "Coverage", "Accuracy", "Extra traffic",
                           fmt::format("Late (lead {})", simulation.options.lead)});
  Table accounts("<>>>>>", {"Prefetcher", "Issued", "= useful", "+ evicted unused",
                            "+ still resident", "Redundant"});
  const PrefetcherResult& base = cache.prefetchers.front();
  for (const PrefetcherResult& result : std::span(cache.prefetchers).subspan(1)) {
    const std::string name = prefetcher_label(simulation, result.prefetcher);
    quality.add(
        {name, percent_text(100 * result.coverage(base)), percent_text(100 * result.accuracy()),
         percent_text(100 * result.extra_traffic(base)), percent_text(100 * result.late_share())});
    const MemoryCounts& counts = result.counts;
    accounts.add({name, grouped(counts.issued), grouped(counts.useful),
                  grouped(counts.evicted_unused), grouped(counts.still_resident),
                  grouped(counts.redundant)});
  }
  text += '\n' + quality.text() + '\n' + accounts.text();
}

void add_stream_facts(std::string& text, const Simulation& simulation) {
  for (const PrefetcherResult& result : simulation.caches.front().prefetchers) {
    if (!result.streams) continue;
    const bool trained = uses_train_runs(simulation, result.prefetcher);
    add_line(text, "{:<11} {} {}; {} watched; {} in {}", trained ? "Expected" : "Ideal",
             counted(result.streams->signatures, "signature"),
             !trained ? "of the run's own profile"
             : simulation.train_runs == 1
                 ? "of the train run"
                 : fmt::format("common to {} train runs", simulation.train_runs),
             counted(result.streams->watched_pcs, "instruction"),
             counted(result.streams->arrays, "array"), byte_size(result.streams->array_bytes));
    if (trained && simulation.matched_percent) {
      add_line(text, "{:<11} differ; matched code makes {:.1f}% of the train's references",
               "Builds", *simulation.matched_percent);
    }
  }
}

/// A table of the `top` places with the most misses, whose last rows make it add up to the total.
/// `describe` gives the lines that name a place.
template <typename Place, typename Describe>
std::string place_table(const Simulation& simulation, size_t top, const char* heading,
                        const std::vector<Attributed<Place>>& places, Describe describe) {
  if (places.empty() || top == 0) return "";
  const Tally& total = simulation.places.total;
  const bool prefetched =
      std::ranges::count(simulation.options.prefetchers, Prefetcher::streams) > 0;
  const auto row = [&](std::vector<std::string> cells) {
    if (!prefetched) cells.erase(cells.begin() + 2, cells.begin() + 4);
    return cells;
  };
  Table table(prefetched ? ">>>><" : ">><",
              row({"Base misses", "Share", "With streams", "Removed", heading}));
  const auto add = [&](const Tally& tally, const std::string& place) {
    table.add(row({grouped(tally.base_misses),
                   percent_text(percent(tally.base_misses, total.base_misses)),
                   grouped(tally.misses), grouped(static_cast<double>(tally.removed())), place}));
  };
  Tally shown;
  Tally hidden;
  for (size_t index = 0; index < places.size(); ++index) {
    (index < top ? shown : hidden) += places[index].tally;
    if (index >= top) continue;
    const std::vector<std::string> lines = describe(places[index].place);
    add(places[index].tally, lines.front());
    for (const std::string& line : std::span(lines).subspan(1))
      table.add(row({"", "", "", "", line}));
  }
  if (places.size() > top) add(hidden, counted(places.size() - top, "other"));
  const Tally rest = total - shown - hidden;
  if (rest.base_misses + rest.misses > 0) add(rest, "in no signature");
  return '\n' + table.text();
}

/// A signature's length, its first instructions and its last one. Only the JSON lists them all.
std::vector<std::string> outline_signature(const Catalog& catalog, std::span<const PcId> pcs) {
  constexpr size_t kMaxSteps = 4;
  std::vector<std::string> lines = describe_pcs(catalog, pcs);
  if (lines.size() > kMaxSteps) {
    lines.resize(kMaxSteps - 1);
    lines.push_back(
        fmt::format("{:>6} to {}", "...", describe(catalog, catalog.instructions[pcs.back()])));
  }
  lines.insert(lines.begin(), counted(pcs.size(), "reference") + ":");
  return lines;
}

void add_places(std::string& text, const Simulation& simulation, size_t top) {
  const MissPlaces& places = simulation.places;
  const Catalog& catalog = places.catalog;
  text += place_table(simulation, top, "Source line", places.lines, [&](PcId pc) {
    return std::vector{describe(catalog, catalog.instructions[pc])};
  });
  text += place_table(
      simulation, top, "Allocation site or global", places.origins,
      [&](uint32_t origin) { return std::vector{describe(catalog, catalog.origins[origin])}; });
  text +=
      place_table(simulation, top, "Signature", places.signatures,
                  [&](const std::vector<PcId>& pcs) { return outline_signature(catalog, pcs); });
}

bool fits_poorly(const Simulation& simulation) {
  Tally inside;
  for (const auto& row : simulation.places.signatures) inside += row.tally;
  return 10 * inside.base_misses < simulation.places.total.base_misses;
}

}  // namespace

std::vector<std::string> simulation_notes(const Simulation& simulation) {
  std::vector<std::string> notes = run_notes(simulation.run);
  if (simulation.accesses() == 0) {
    notes.emplace_back("there are no references");
    return notes;
  }
  add_arena_note(notes, simulation.run, simulation.places.arena);
  for (const PrefetcherResult& result : simulation.caches.front().prefetchers) {
    if (!result.streams) continue;
    const std::string name = prefetcher_label(simulation, result.prefetcher);
    if (result.streams->signatures == 0) {
      notes.push_back(name + ": there is no signature to prefetch from");
    } else if (uses_train_runs(simulation, result.prefetcher) && fits_poorly(simulation)) {
      notes.push_back(name +
                      ": under a tenth of the misses lie in the train signatures; train on inputs "
                      "that run the same code");
    } else if (result.streams->arrays == simulation.options.arrays.total) {
      notes.push_back(name + ": the table of arrays filled up; try a higher --max-arrays");
    }
    if (result.late_share() > 0.9) {
      notes.push_back(name + ": nearly all useful prefetches come late, so they would save little");
    }
  }
  return notes;
}

std::string simulation_as_text(const Simulation& simulation, size_t top) {
  std::string text;
  if (!simulation.run.command.empty()) {
    add_line(text, "Command     {}", shell_quote(simulation.run.command));
  }
  add_line(text, "Accesses    {}, {} the stack's and the allocator's",
           grouped(simulation.accesses()), simulation.keep_stack ? "with" : "without");
  add_stream_facts(text, simulation);
  for (const std::string& note : simulation_notes(simulation)) {
    add_line(text, "Note        {}", note);
  }
  for (const CacheResult& cache : simulation.caches) {
    text += '\n';
    add_shape(text, cache.shape);
    text += '\n' + misses_table(simulation, cache);
    if (cache.prefetchers.size() > 1) add_prefetch_tables(text, simulation, cache);
    if (&cache == &simulation.caches.front()) add_places(text, simulation, top);
  }
  return text;
}

}  // namespace refprof
