// Tallies the misses of each batch, and names the places that had most at the end.
#include "features/simulate/attribution.h"

#include <algorithm>

#include "analysis/profile/catalog_union.h"

namespace refprof {

namespace {

template <typename Place>
void keep_in_order(std::vector<Attributed<Place>>& rows) {
  std::erase_if(rows,
                [](const auto& row) { return row.tally.base_misses + row.tally.misses == 0; });
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) {
    return std::pair(row.tally.base_misses, row.tally.misses);
  });
}

std::vector<Attributed<PcId>> by_line(const Catalog& catalog, std::span<const Tally> by_pc) {
  std::vector<Attributed<PcId>> lines;
  absl::flat_hash_map<std::pair<std::string_view, uint32_t>, size_t> indices;
  for (const PcId pc : ids_below<PcId>(by_pc.size())) {
    const InlineChain& frames = catalog.instructions[pc].frames;
    const size_t index =
        frames.empty() || frames.front().line == 0
            ? lines.size()
            : indices.try_emplace({frames.front().file, frames.front().line}, lines.size())
                  .first->second;
    if (index == lines.size()) lines.push_back({pc});
    Attributed<PcId>& line = lines[index];
    if (by_pc[pc].base_misses > by_pc[line.place].base_misses) line.place = pc;
    line.tally += by_pc[pc];
  }
  return lines;
}

}  // namespace

void Attribution::add(std::span<const Reference> references, std::span<const Outcome> base,
                      std::span<const Outcome> streams) {
  namer_.read_ahead();
  origins_.add(references, &Reference::element);
  by_pc_.resize(facts_.code.pcs().size());
  // The misses are picked out first, without a branch that the processor could not predict.
  missed_at_.resize(references.size());
  size_t count = 0;
  for (size_t at = 0; at < references.size(); ++at) {
    ++by_pc_[pc_of(references[at].element)].accesses;
    missed_at_[count] = at;
    count += static_cast<size_t>(std::max(base[at], streams[at]) == Outcome::miss);
  }
  for (const size_t at : std::span(missed_at_).first(count)) {
    const Tally missed{0, base[at] == Outcome::miss, streams[at] == Outcome::miss};
    by_pc_[pc_of(references[at].element)] += missed;
    by_object_[facts_.objects.stand_in_for(object_of(references[at].element))] += missed;
  }
}

MissPlaces Attribution::finish(const Profile& profile, std::span<const Tally> by_signature) {
  namer_.name_code();
  MissPlaces places;
  for (const Tally& tally : by_pc_) places.total += tally;
  places.lines = by_line(namer_.catalog(), by_pc_);
  // Origins are numbered as they are asked for, and a hash table's order varies from run to run.
  std::vector<std::pair<ObjectId, Tally>> objects(by_object_.begin(), by_object_.end());
  std::ranges::sort(objects, {}, &std::pair<ObjectId, Tally>::first);
  for (const auto& [object, tally] : objects) {
    const OriginId origin = namer_.origin_of(object);
    while (places.origins.size() <= origin)
      places.origins.push_back({next_id<OriginId>(places.origins)});
    places.origins[origin].tally += tally;
  }

  places.arena = arena_use_of(origins_, namer_);

  // The run's catalog goes in first, so that its indices hold in the union.
  CatalogUnion catalogs;
  catalogs.add(namer_.catalog());
  const CatalogUnion::Mapping mapping =
      catalogs.add({profile.catalog.modules, profile.catalog.instructions});
  for (size_t index = 0; index < by_signature.size(); ++index) {
    places.signatures.push_back(
        {mapping.translate(profile.signatures[index].pcs), by_signature[index]});
  }
  places.catalog = std::move(catalogs.catalog());
  keep_in_order(places.signatures);
  keep_in_order(places.lines);
  keep_in_order(places.origins);
  return places;
}

}  // namespace refprof
