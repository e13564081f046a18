// Groups uses by loop, site and function, and tells pointer chains from strides and indexed walks.
#include "features/advise/traversal_code.h"

#include <absl/container/flat_hash_set.h>

#include <map>

#include "base/disjoint_sets.h"

namespace refprof {

namespace {

/// A use depends on a producer that gives this share of its addresses.
constexpr double kProducerShare = 0.05;

bool is_share(uint64_t part, uint64_t whole, double share) {
  return static_cast<double>(part) >= share * static_cast<double>(whole);
}

/// Whether a search among its producers, and theirs, comes back to it.
bool feeds_itself(UseId link, std::span<const UseCounts> uses) {
  constexpr size_t kMaxSearched = 256;
  std::vector<UseId> open{link};
  absl::flat_hash_set<UseId> seen;
  for (size_t at = 0; at < std::min(open.size(), kMaxSearched); ++at) {
    const UseCounts& use = uses[open[at]];
    for (const auto& [producer, count] : use.producers.entries()) {
      if (!is_share(count, use.count(), kProducerShare)) break;
      if (producer == link) return true;
      if (seen.insert(producer).second) open.push_back(producer);
    }
  }
  return false;
}

bool is_link(UseId id, std::span<const UseCounts> uses) {
  const UseCounts& use = uses[id];
  return use.offsets.pointer_loads > 0 && is_share(use.moves, use.count(), kProducerShare) &&
         feeds_itself(id, uses);
}

bool is_fed_by(const TraversalCode& code, const TraversalCode& chain,
               std::span<const UseCounts> uses) {
  const UseCounts& use = uses[code.members.front()];
  uint64_t fed = 0;
  for (const auto& [producer, count] : use.producers.entries()) {
    if (std::ranges::count(chain.links, producer) > 0) fed += count;
  }
  return is_share(fed, use.count(), 0.5);
}

std::string_view function_of(const Catalog& catalog, PcId pc) {
  const Instruction& instruction = catalog.instructions[pc];
  return instruction.frames.empty() ? catalog.modules[instruction.pc.module].path
                                    : instruction.frames.back().function;
}

void settle(TraversalCode& code, std::span<const UseCounts> uses) {
  std::ranges::stable_sort(code.members, std::greater(),
                           [&](UseId use) { return uses[use].stall_ns(); });
  std::ranges::stable_sort(code.links, std::greater(),
                           [&](UseId use) { return uses[use].count(); });
  code.stall_ns = 0;
  for (const UseId use : code.members) code.stall_ns += uses[use].stall_ns();
  code.kind = !code.links.empty()                       ? WalkKind::pointer_chain
              : uses[code.members.front()].is_regular() ? WalkKind::stride
                                                        : WalkKind::indexed;
}

/// What a loop's other functions do to the nodes that a chain leads them to is part of its walk.
void absorb_into_chains(std::vector<TraversalCode>& codes, std::span<const UseCounts> uses) {
  for (TraversalCode& code : codes) {
    if (!code.links.empty()) continue;
    const auto chain = std::ranges::find_if(codes, [&](const TraversalCode& other) {
      return !other.links.empty() && is_fed_by(code, other, uses);
    });
    if (chain == codes.end()) continue;
    chain->members.insert(chain->members.end(), code.members.begin(), code.members.end());
    std::ranges::copy(std::exchange(code.members, {}), std::back_inserter(chain->body));
    settle(*chain, uses);
  }
}

}  // namespace

Loops loops_of(const Profile& profile, std::span<const UseKey> keys,
               std::span<const UseCounts> uses, Copies copies) {
  std::vector<Succession> successions;
  for (size_t use = 1; use < uses.size(); ++use) {
    for (const auto& [next, count] : uses[use].successors.entries()) {
      successions.push_back({keys[use].pc, keys[next].pc, count});
    }
  }
  return find_loops(profile, successions, copies);
}

std::vector<TraversalCode> find_traversal_code(const Catalog& catalog, const Loops& loops,
                                               Copies copies, std::span<const UseKey> keys,
                                               std::span<const UseCounts> uses) {
  std::map<std::pair<LoopId, std::string_view>, uint32_t> numbers;
  const auto number_of = [&](PcId pc) {
    const std::pair key(loops.of_instruction[pc], function_of(catalog, pc));
    return numbers.try_emplace(key, numbers.size()).first->second;
  };
  DisjointSets parts;
  for (const auto& [original, copy] : copies) parts.join(number_of(original), number_of(copy));
  std::map<uint32_t, std::vector<UseId>> bodies;
  std::map<std::pair<LoopId, SiteId>, std::map<uint32_t, TraversalCode>> by_loop_and_site;
  for (const UseId use : ids_below<UseId>(uses.size())) {
    if (use == kNoUse) continue;
    const auto [pc, site] = keys[use];
    const uint32_t part = parts.find(number_of(pc));
    bodies[part].push_back(use);
    TraversalCode& code = by_loop_and_site[{loops.of_instruction[pc], site}][part];
    code.site = site;
    code.members.push_back(use);
    if (is_link(use, uses)) code.links.push_back(use);
  }

  std::vector<TraversalCode> all;
  for (auto& [key, by_part] : by_loop_and_site) {
    std::vector<TraversalCode> codes;
    for (auto& [part, code] : by_part) {
      code.body = bodies[part];
      code.part = part;
      code.loop = key.first;
      settle(codes.emplace_back(std::move(code)), uses);
    }
    absorb_into_chains(codes, uses);
    for (TraversalCode& code : codes) {
      if (!code.members.empty()) all.push_back(std::move(code));
    }
  }
  std::ranges::stable_sort(all, std::greater(), &TraversalCode::stall_ns);
  return all;
}

}  // namespace refprof
