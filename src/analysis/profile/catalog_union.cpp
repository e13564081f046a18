// Matches modules by identity, instructions by PC, events by name and origins by their key. Between
// builds it first enters the PCs and keys of the added catalog as further names for their matches.
#include "analysis/profile/catalog_union.h"

#include "analysis/profile/code_matching.h"
#include "analysis/profile/compatibility.h"
#include "base/ids.h"

namespace refprof {

namespace {

/// A catalog is matched with the first build and with this many of the latest.
constexpr size_t kRecentBuilds = 3;

bool has_run(const Instruction& it) { return it.mark.shape != 0 || !it.frames.empty(); }

}  // namespace

std::vector<PcId> CatalogUnion::Mapping::translate(const std::vector<PcId>& own_pcs) const {
  std::vector<PcId> translated = own_pcs;
  for (PcId& pc : translated) pc = pcs[pc];
  return translated;
}

std::vector<bool> CatalogUnion::rebuilt_among(const std::vector<Module>& build,
                                              const std::vector<Module>& other) const {
  std::vector<bool> is_rebuilt(catalog_.modules.size());
  for (const Module& module : build)
    is_rebuilt[modules_.at(module.identity)] = lacks_or_replaces(other, build, module);
  return is_rebuilt;
}

void CatalogUnion::match_code(const Catalog& added, std::span<const double> references,
                              std::span<const uint32_t> modules, const std::vector<Module>& build) {
  const std::vector<bool> is_earlier = rebuilt_among(build, added.modules);
  const std::vector<bool> is_added = rebuilt_among(added.modules, build);
  BuildInstructions sides;
  BuildReferences counts;
  std::vector<PcId> ids;
  const auto offer = [&](const Instruction& it, PcId id) {
    if (!is_earlier[it.pc.module] || !has_run(it)) return;
    sides[0].push_back(&it);
    counts[0].push_back(references_[id]);
    ids.push_back(id);
  };
  for (const PcId id : ids_below<PcId>(catalog_.instructions.size()))
    offer(catalog_.instructions[id], id);
  for (const Alias& alias : aliases_) offer(alias.instruction, alias.id);
  for (const Instruction& it : added.instructions) {
    if (!is_added[modules[it.pc.module]] || !has_run(it)) continue;
    sides[1].push_back(&it);
    counts[1].push_back(references.empty() ? 0 : references[&it - added.instructions.data()]);
  }
  const Pairing pairing = match_instructions(sides, counts);
  for (size_t item = 0; item < sides[1].size(); ++item) {
    const std::optional<size_t>& partner = pairing.partner(1, item);
    if (!partner) continue;
    Alias alias{*sides[1][item], ids[*partner]};
    Pc& pc = alias.instruction.pc;
    pc.module = modules[pc.module];
    if (pcs_.contains({pc.module, pc.offset}) ||
        catalog_.instructions[alias.id].pc.module == pc.module ||
        !aliased_.emplace(pc.module, alias.id).second) {
      continue;
    }
    pcs_[{pc.module, pc.offset}] = alias.id;
    aliases_.push_back(std::move(alias));
  }
}

void CatalogUnion::match_origins(const Catalog& added, std::span<const uint32_t> modules,
                                 const std::vector<Module>& build) {
  const std::vector<bool> is_earlier = rebuilt_among(build, added.modules);
  const std::vector<bool> is_added = rebuilt_among(added.modules, build);
  std::array<std::vector<Origin>, 2> sides;
  for (const Origin& origin : catalog_.origins) {
    if (is_earlier[origin.pc.module]) sides[0].push_back(origin);
  }
  for (Origin origin : added.origins) {
    origin.pc.module = modules[origin.pc.module];
    if (is_added[origin.pc.module] && !origins_.contains(origin.key())) sides[1].push_back(origin);
  }
  for (std::vector<Origin>& side : sides) std::ranges::sort(side, {}, &Origin::key);
  Pairing pairing(sides[0].size(), sides[1].size());
  const auto by = [&](Pairing::Groups rule, auto key_of) {
    pairing.pair_by(rule, [&](size_t side, size_t item) { return key_of(sides[side][item]); });
  };
  using It = const Origin&;
  by(Pairing::Groups::single, [&](It it) {
    const auto call = pcs_.find({it.pc.module, it.pc.offset});
    const bool is_call = it.kind == RegionKind::heap && call != pcs_.end();
    return key_if(is_call, is_call ? call->second : PcId{});
  });
  by(Pairing::Groups::single,
     [](It it) { return key_if(it.place.line != 0, it.place.function, it.place.line); });
  by(Pairing::Groups::single, [](It it) {
    return key_if(it.kind == RegionKind::module, it.place.function, it.allocated_bytes);
  });
  by(Pairing::Groups::equal_in_size, [](It it) {
    return key_if(it.kind == RegionKind::module || !it.place.function.empty(), it.kind,
                  it.place.function);
  });
  for (size_t item = 0; item < sides[1].size(); ++item) {
    if (const auto& partner = pairing.partner(1, item)) {
      const OriginId id = origins_.at(sides[0][*partner].key());
      origins_[sides[1][item].key()] = id;
    }
  }
}

void CatalogUnion::name_loops_alike(const Catalog& added, const Mapping& mapping) {
  std::map<Frame, Frame> known_places;
  for (size_t pc = 0; pc < mapping.pcs.size(); ++pc) {
    const Frame& own = added.instructions[pc].loop.place;
    const Frame& known = catalog_.instructions[mapping.pcs[pc]].loop.place;
    if (mapping.pcs[pc] < mapping.known_pcs && own.line != 0 && known.line != 0)
      known_places.try_emplace(own, known);
  }
  for (Instruction& it : std::span(catalog_.instructions).subspan(mapping.known_pcs)) {
    if (const auto known = known_places.find(it.loop.place); known != known_places.end())
      it.loop.place = known->second;
  }
}

CatalogUnion::Mapping CatalogUnion::add(const Catalog& added, std::span<const double> references) {
  std::vector<uint32_t> modules;
  for (const Module& module : added.modules) {
    modules.push_back(find_or_append(modules_, module.identity, catalog_.modules, module));
  }
  Mapping mapping{.known_pcs = catalog_.instructions.size(), .is_other_build = !builds_.empty()};
  for (size_t at = 0; at < builds_.size(); ++at) {
    if (!are_other_builds(builds_[at], added.modules)) {
      mapping.is_other_build = false;
    } else if (at == 0 || at + kRecentBuilds >= builds_.size()) {
      match_code(added, references, modules, builds_[at]);
      match_origins(added, modules, builds_[at]);
    }
  }
  if (builds_.empty() || mapping.is_other_build) builds_.push_back(added.modules);
  for (Instruction instruction : added.instructions) {
    Pc& pc = instruction.pc;
    pc.module = modules[pc.module];
    if (added.has_plain_events()) {
      const std::string& event = added.events[pc.offset];
      pc.offset = find_or_append(events_, event, catalog_.events, event);
    }
    mapping.pcs.push_back(
        find_or_append(pcs_, {pc.module, pc.offset}, catalog_.instructions, instruction));
    // One run may know more of an instruction than another.
    Instruction& known = catalog_.instructions[mapping.pcs.back()];
    if (known.pc != pc) continue;
    if (known.frames.empty()) known.frames = instruction.frames;
    if (known.mark.shape == 0) known.mark = instruction.mark;
    if (known.loop.head == 0) known.loop = instruction.loop;
  }
  references_.resize(catalog_.instructions.size());
  for (size_t pc = 0; pc < references.size(); ++pc) references_[mapping.pcs[pc]] += references[pc];
  if (mapping.is_other_build) name_loops_alike(added, mapping);
  for (Origin origin : added.origins) {
    origin.pc.module = modules[origin.pc.module];
    const auto [known, is_new] =
        origins_.try_emplace(origin.key(), next_id<OriginId>(catalog_.origins));
    if (is_new) {
      catalog_.origins.push_back(origin);
    } else if (origin.kind == RegionKind::heap) {
      catalog_.origins[known->second].allocations += origin.allocations;
      catalog_.origins[known->second].allocated_bytes += origin.allocated_bytes;
    }
    mapping.origins.push_back(known->second);
  }
  return mapping;
}

}  // namespace refprof
