// Watches the whole run for nests and for arrays that are read again, and then judges the rest from
// the counts of the uses.
#include "features/advise/evidence_finder.h"

#include <absl/strings/match.h>

#include <cmath>

#include "analysis/loops/source_loops.h"

namespace refprof {

namespace {

/// A smaller array of keys is more likely a table, such as the state of a random number generator.
constexpr uint64_t kLeastKeyBytes = 16 << 10;

std::optional<ContainerUse> container_use_of(const Traversal& traversal, const Site& site) {
  constexpr double kLeastWalk = 8;
  constexpr uint64_t kLeastSearchedNodes = 32;
  const std::string& type = site.layout.name;
  if (!site.layout.is_container_node() || site.is_array) return {};
  const bool is_hashed = type.starts_with("std::unordered_");
  const bool is_tree = type.starts_with("std::map") || type.starts_with("std::set");
  const double nodes = ratio(traversal.nodes, traversal.instances);
  const auto climbs = [&](uint32_t field) { return site.layout.fields[field].name == "parent"; };
  // The flat hash tables have no form for repeated keys.
  if (is_hashed && site.repeats_keys) return {};
  if (is_hashed && traversal.length() < kLeastWalk) return ContainerUse::hash_search;
  if (is_hashed && traversal.kind != WalkKind::pointer_chain) return ContainerUse::hash_search;
  if (traversal.kind != WalkKind::pointer_chain) return {};
  if (is_tree && std::ranges::none_of(traversal.link_fields, climbs) &&
      traversal.length() <= 3 * std::log2(static_cast<double>(traversal.nodes))) {
    return nodes >= kLeastSearchedNodes ? std::optional(ContainerUse::tree_search) : std::nullopt;
  }
  if (traversal.length() < kLeastWalk || traversal.repetitions() < 1.5) return {};
  return is_hashed ? ContainerUse::hash_walk
         : is_tree ? ContainerUse::tree_walk
                   : ContainerUse::list_walk;
}

/// The busiest members that go from line to line. One of them may stay in its column, as `a[k][i]`
/// does beside `a[k][j]`.
std::vector<UseId> nest_leads(const TraversalCode& code, std::span<const UseCounts> uses) {
  constexpr size_t kMostLeads = 6;
  if (code.kind == WalkKind::pointer_chain) return {};
  std::vector<UseId> leads = code.members;
  const uint64_t most =
      uses[std::ranges::max(leads, {}, [&](UseId use) { return uses[use].far_moves; })].far_moves;
  std::erase_if(
      leads, [&](UseId use) { return !uses[use].leaps_lines() || 8 * uses[use].far_moves < most; });
  leads.resize(std::min(leads.size(), kMostLeads));
  return leads;
}

}  // namespace

bool splits_needlessly(const UseCounts& use) {
  return 10 * use.line_splits > use.timed_references &&
         3 * use.out_of_phase < use.timed_references &&
         std::has_single_bit(use.offsets.size_bytes) && use.offsets.size_bytes <= kModelLineBytes;
}

EvidenceFinder::EvidenceFinder(const Replay& replay, LoopCode& code, Survey& survey, Advice& advice)
    : replay_(replay), code_(code), survey_(survey), advice_(advice) {
  const Catalog& catalog = advice.profile.catalog;
  const auto function_of = [&](size_t use) {
    return catalog.instructions[replay.uses()[use].pc].function();
  };
  std::vector<bool> is_watched(survey.uses.size());
  for (const TraversalCode& traversal : survey.code) {
    std::vector<UseId> leads = nest_leads(traversal, survey.uses);
    std::optional<NestFinder>& finder = nest_finders_.emplace_back();
    if (!leads.empty()) {
      finder.emplace(std::move(leads), survey.uses.size(), [&heap = replay.heap()](BlockId block) {
        return heap.blocks[block].size_bytes;
      });
    }
    for (size_t use = 1; may_be_reread(traversal) && use < is_watched.size(); ++use) {
      if (function_of(use) == function_of(traversal.members.front())) is_watched[use] = true;
    }
  }
  if (std::ranges::count(is_watched, true) > 0) returns_.emplace(std::move(is_watched));
}

void EvidenceFinder::add(const Batch& batch) {
  for (std::optional<NestFinder>& finder : nest_finders_) {
    if (finder) finder->add(batch);
  }
  if (returns_) returns_->add(batch);
}

void EvidenceFinder::finish() {
  for (size_t index = 0; index < survey_.code.size(); ++index) {
    const TraversalCode& code = survey_.code[index];
    Traversal& traversal = advice_.traversals[index];
    Evidence& evidence = traversal.evidence;
    std::optional<NestFinder>& finder = nest_finders_[index];
    const auto& nest = survey_.nests.emplace_back(finder ? finder->finish() : std::nullopt);
    finder.reset();
    const Pc& lead = pc_of(nest ? nest->lead : code.members.front());
    evidence.loops = source_loops_around(lead, code_, replay_.recording().namer());
    if (nest) {
      evidence.column_walk = {nest->row_step, nest->column_step, nest->row_count(), nest->depth,
                              nest->is_dense_across()};
    } else {
      evidence.reread = find_reread(traversal, code);
    }
    const auto prefetches = [&](const Pc& pc) {
      const std::vector<MachineLoop> loops = code_.loops_around(pc);
      return !loops.empty() && loops.front().has_prefetch;
    };
    evidence.is_prefetched = prefetches(lead);
    if (const std::optional<UseId> key = find_key_load(code)) {
      evidence.key_load = replay_.uses()[*key].pc;
      evidence.keys_descend =
          survey_.uses[*key].is_regular() && survey_.uses[*key].stride_bytes < 0;
      evidence.is_prefetched |= prefetches(pc_of(*key));
    }
    evidence.shared_line = find_shared_line(code);
    evidence.container = container_use_of(traversal, advice_.sites[traversal.site]);
    // Vectors that copy a struct follow its size, which alignment does not change.
    const TypeLayout& layout = advice_.sites[traversal.site].layout;
    const bool is_record =
        !layout.name.empty() && layout.fields.size() > 1 && layout.size_bytes < 1024;
    if (!traversal.caller && !is_record) find_line_splits(code, evidence);
  }
}

const Pc& EvidenceFinder::pc_of(UseId use) const {
  return advice_.profile.catalog.instructions[replay_.uses()[use].pc].pc;
}

bool EvidenceFinder::may_be_reread(const TraversalCode& code) const {
  return code.kind == WalkKind::stride && 10 * code.stall_ns > advice_.run_ns &&
         std::ranges::none_of(code.members, [&](UseId use) {
           return survey_.uses[use].stores &&
                  survey_.uses[use].line_moves * 20 > survey_.uses[code.members.front()].line_moves;
         });
}

std::optional<Reread> EvidenceFinder::find_reread(const Traversal& traversal,
                                                  const TraversalCode& code) const {
  constexpr uint64_t kLeastPartnerAddresses = 8;
  if (!returns_ || !may_be_reread(code)) return {};
  const UseId lead = code.members.front();
  const Returns own = returns_->of(lead);
  // Bursts see only some of the returns.
  if (own.per_address() < (advice_.bursts.bursts > 0 ? 0.2 : 3)) return {};
  const std::vector<MachineLoop> loops = code_.loops_around(pc_of(lead));
  std::optional<UseId> partner;
  for (const UseId use : ids_below<UseId>(survey_.uses.size())) {
    const Returns other = returns_->of(use);
    if (other.stores || other.addresses < kLeastPartnerAddresses ||
        other.per_address() > own.per_address() / 8 || pc_of(use).module != pc_of(lead).module ||
        (partner && other.moves >= returns_->of(*partner).moves))
      continue;
    const std::vector<MachineLoop> around = code_.loops_around(pc_of(use));
    if (!around.empty() && std::ranges::count(loops, around.front().head, &MachineLoop::head) > 0)
      partner = use;
  }
  if (!partner) return {};
  const uint64_t step = std::abs(traversal.stride_bytes);
  const OffsetUse& offsets = survey_.uses[lead].offsets;
  return Reread{replay_.uses()[*partner].pc,
                std::max(offsets.most_offset - offsets.least_offset + step, traversal.nodes * step),
                own.moves * step / returns_->of(*partner).moves};
}

/// Where the machine code does not tell, any large array that the loop reads at the same rate will
/// do.
std::optional<UseId> EvidenceFinder::find_key_load(const TraversalCode& code) const {
  if (code.kind != WalkKind::indexed) return {};
  const UseId lead = code.members.front();
  const InlineChain& frames = advice_.profile.catalog.instructions[replay_.uses()[lead].pc].frames;
  // The user cannot tell where a standard hash table will look.
  if (std::ranges::any_of(frames, [](const Frame& frame) {
        return absl::StrContains(frame.file, "bits/hashtable") ||
               absl::StrContains(frame.file, "hashbrown");
      }))
    return {};
  const AddressSources sources = code_.sources_of_address(pc_of(lead));
  const auto turns = static_cast<double>(survey_.uses[lead].moves);
  const auto producers = survey_.uses[lead].producers.entries();
  const auto is_near = [&](UseId use) {
    const auto next = survey_.uses[use].successors.entries();
    return std::ranges::count(code.body, use) > 0 ||
           (!next.empty() && std::ranges::count(code.body, next.front().first) > 0);
  };
  std::optional<UseId> key;
  for (const UseId use : ids_below<UseId>(survey_.uses.size())) {
    const UseCounts& counts = survey_.uses[use];
    if (use == kNoUse || static_cast<double>(counts.moves) < turns / 5) continue;
    const bool feeds = (pc_of(use).module == pc_of(lead).module &&
                        std::ranges::binary_search(sources.loads, pc_of(use).offset)) ||
                       (!producers.empty() && producers.front().first == use);
    // Short rows of indices that lie one after the other move evenly, but not always by one step.
    const bool moves_evenly = counts.is_regular() || 5 * counts.far_moves < counts.moves;
    if (feeds && !moves_evenly) return {};
    const bool may_feed =
        sources.has_unknown && moves_evenly && !counts.stores && is_near(use) &&
        replay_.uses()[use].site != code.site &&
        counts.offsets.most_offset - counts.offsets.least_offset >= kLeastKeyBytes;
    if (feeds || (may_feed && !key)) key = use;
  }
  return key;
}

std::optional<SharedLine> EvidenceFinder::find_shared_line(const TraversalCode& code) const {
  const auto is_member = [&](const Sharer& it) {
    return std::ranges::count(code.members, it.use) > 0;
  };
  for (const Contention& contention : survey_.sharing.contentions) {
    if (std::ranges::none_of(contention.sharers, is_member)) continue;
    const auto& [first, second] = contention.sharers;
    SharedLine line{
        .is_false = contention.is_false(),
        .is_one_block = first.block == second.block &&
                        replay_.uses()[first.use].site == replay_.uses()[second.use].site};
    for (size_t side = 0; side < 2; ++side) {
      const Sharer& sharer = contention.sharers[side];
      const SiteId site = replay_.uses()[sharer.use].site;
      const PcId pc = own_instruction_of(replay_, advice_.profile, sharer.use)
                          .value_or(replay_.uses()[sharer.use].pc);
      const uint64_t header_bytes = replay_.sites()[site].header_bytes;
      line.sides[side] = {sharer.thread, pc, survey_.site_indices.at(site),
                          sharer.offset - std::min(sharer.offset, header_bytes), sharer.is_store};
    }
    return line;
  }
  return {};
}

void EvidenceFinder::find_line_splits(const TraversalCode& code, Evidence& evidence) const {
  // A stencil's vectors lie beside each other, so aligning some of them misaligns the others.
  const auto is_shifted = [&](UseId use) {
    return 3 * survey_.uses[use].out_of_phase > survey_.uses[use].timed_references;
  };
  if (std::ranges::any_of(code.body, is_shifted)) return;
  uint64_t splits = 0;
  uint64_t references = 0;
  for (const UseId use : code.members) {
    const UseCounts& counts = survey_.uses[use];
    references += counts.timed_references;
    if (!splits_needlessly(counts)) continue;
    splits += counts.line_splits;
    evidence.vector_bytes = std::max(evidence.vector_bytes, counts.offsets.size_bytes);
  }
  evidence.split_share = ratio(splits, references);
}

}  // namespace refprof
