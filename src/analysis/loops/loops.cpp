// Joins instructions into loops by the machine code and by the run, and shares out the hot streams.
#include "analysis/loops/loops.h"

#include <map>
#include <numeric>

#include "base/disjoint_sets.h"
#include "base/error.h"
#include "base/numbers.h"
#include "program/code/loop_heads.h"

namespace refprof {

namespace {

/// One instruction follows another in a loop if it does so this often, measured by the busier one.
constexpr double kLoopShare = 0.1;
/// Decoding a function is not worth it for an instruction that runs less often.
constexpr double kLeastDecodedReferences = 100;
/// Below this many successions of streams, their order may be chance.
constexpr uint64_t kLeastSuccessions = 100;

void join_by_code(const Profile& profile, DisjointSets& sets) {
  std::vector<PcId> busy;
  for (size_t pc = 0; pc < profile.references_by_pc.size(); ++pc) {
    if (profile.references_by_pc[pc] >= kLeastDecodedReferences)
      busy.push_back(static_cast<PcId>(pc));
  }
  const std::vector<std::optional<Pc>> heads = innermost_loop_heads(profile.catalog, busy);
  std::map<std::pair<uint32_t, uint64_t>, PcId> first_in_loop;
  for (size_t at = 0; at < busy.size(); ++at) {
    if (const std::optional<Pc>& head = heads[at]) {
      sets.join(busy[at],
                first_in_loop.try_emplace({head->module, head->offset}, busy[at]).first->second);
    }
  }
}

void join_by_run(const Profile& profile, std::span<const Succession> successions,
                 DisjointSets& sets) {
  std::map<std::pair<PcId, PcId>, double> counts;
  std::vector<double> references(profile.references_by_pc.size());
  for (const auto& [from, to, count] : successions) references[from] += static_cast<double>(count);
  for (const auto& [from, to, count] : successions) {
    const double sum = counts[{from, to}] += static_cast<double>(count);
    if (sum >= kLoopShare * std::max(references[from], references[to])) sets.join(from, to);
  }
}

/// The loop that has most of its instructions.
LoopId home_of(const Signature& signature, const Loops& loops) {
  const auto loop_of = [&](PcId pc) { return loops.of_instruction[pc]; };
  return loop_of(std::ranges::max(signature.pcs, {}, [&](PcId pc) {
    return std::ranges::count(signature.pcs, loop_of(pc), loop_of);
  }));
}

}  // namespace

Loops find_loops(const Profile& profile, std::span<const Succession> successions,
                 std::span<const std::pair<PcId, PcId>> copies) {
  REFPROF_ASSERT(profile.references_by_pc.size() == profile.catalog.instructions.size());
  DisjointSets sets;
  join_by_code(profile, sets);
  join_by_run(profile, successions, sets);
  for (const auto& [original, copy] : copies) sets.join(original, copy);
  Loops loops;
  for (uint32_t pc = 0; pc < profile.references_by_pc.size(); ++pc) {
    const uint32_t first = sets.find(pc);
    const LoopId id =
        first == pc ? static_cast<LoopId>(loops.all.size()) : loops.of_instruction[first];
    if (first == pc) loops.all.emplace_back();
    loops.of_instruction.push_back(id);
    loops.all[id].instructions.push_back(static_cast<PcId>(pc));
  }
  for (uint32_t index = 0; index < profile.signatures.size(); ++index)
    loops.all[home_of(profile.signatures[index], loops)].signatures.push_back(index);
  return loops;
}

StreamsThrough streams_through(const Profile& profile, const Loop& loop,
                               std::span<const PcId> pcs) {
  StreamsThrough found;
  std::vector<bool> is_found(profile.signatures.size());
  for (const uint32_t index : loop.signatures) {
    const std::vector<PcId>& own = profile.signatures[index].pcs;
    is_found[index] = std::ranges::find_first_of(own, pcs) != own.end();
    if (is_found[index]) found.signatures.push_back(index);
  }
  // A stream's first succession only shows what to expect. Counting it would favour rare streams.
  uint64_t repeated = 0;
  std::vector<uint64_t> usual(profile.streams.size());
  std::vector<bool> is_followed(usual.size());
  for (const auto& [from, to, count] : profile.stream_flow) {
    if (!is_found[profile.streams[from].signature] || !is_found[profile.streams[to].signature])
      continue;
    repeated += is_followed[from] ? count : count - 1;
    is_followed[from] = true;
    usual[from] = std::max(count - 1, usual[from]);
  }
  if (repeated >= kLeastSuccessions)
    found.order = ratio(std::reduce(usual.begin(), usual.end()), repeated);
  return found;
}

}  // namespace refprof
