// Joins instructions into loops by the machine code and by the run, and shares out the hot streams.
#include "analysis/loops/loops.h"

#include <map>

#include "base/disjoint_sets.h"
#include "base/error.h"
#include "program/code/loop_heads.h"

namespace refprof {

namespace {

/// One instruction follows another in a loop if it does so this often, measured by the busier one.
constexpr double kLoopShare = 0.1;
/// Decoding a function is not worth it for an instruction that runs less often.
constexpr double kLeastDecodedReferences = 100;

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

LoopId owner_of(const Signature& signature, const Loops& loops) {
  const auto loop_of = [&](PcId pc) { return loops.of_instruction[pc]; };
  return loop_of(std::ranges::max(signature.pcs, {}, [&](PcId pc) {
    return std::ranges::count(signature.pcs, loop_of(pc), loop_of);
  }));
}

void share_out_streams(const Profile& profile, Loops& loops) {
  std::vector<Loop*> owners;
  for (const Signature& signature : profile.signatures) {
    Loop& loop = loops.all[owner_of(signature, loops)];
    loop.signatures.push_back(static_cast<uint32_t>(owners.size()));
    loop.heat += signature.heat;
    owners.push_back(&loop);
  }
  std::vector<uint64_t> most_frequent(profile.streams.size());
  for (const auto& [from, to, count] : profile.stream_flow) {
    Loop* loop = owners[profile.streams[from].signature];
    if (loop != owners[profile.streams[to].signature]) continue;
    loop->successions += count;
    loop->usual_successions += count - std::min(count, most_frequent[from]);
    most_frequent[from] = std::max(count, most_frequent[from]);
  }
}

}  // namespace

std::optional<double> Loop::order() const {
  if (successions == 0) return {};
  return std::min(1.0, heat / references) * static_cast<double>(usual_successions) /
         static_cast<double>(successions);
}

Loops find_loops(const Profile& profile, std::span<const Succession> successions) {
  REFPROF_ASSERT(profile.references_by_pc.size() == profile.catalog.instructions.size());
  DisjointSets sets;
  join_by_code(profile, sets);
  join_by_run(profile, successions, sets);
  Loops loops;
  for (uint32_t pc = 0; pc < profile.references_by_pc.size(); ++pc) {
    const uint32_t first = sets.find(pc);
    const LoopId id =
        first == pc ? static_cast<LoopId>(loops.all.size()) : loops.of_instruction[first];
    if (first == pc) loops.all.emplace_back();
    loops.of_instruction.push_back(id);
    loops.all[id].instructions.push_back(static_cast<PcId>(pc));
    loops.all[id].references += profile.references_by_pc[pc];
  }
  share_out_streams(profile, loops);
  return loops;
}

}  // namespace refprof
