// Takes a loop's place from the lines of the branches that close it or leave it.
#include "analysis/loops/source_loops.h"

#include "program/symbols/module_symbols.h"

namespace refprof {

namespace {

struct LoopPlace {
  /// How many inlined calls lead from the real function to the one that has the loop.
  size_t depth = SIZE_MAX;
  Frame frame;
};

/// A branch may also come from a function that the body calls, or from a `break`. The loop's own is
/// in the outermost function, and comes first there.
LoopPlace place_among(std::span<const InlineChain> branches) {
  LoopPlace best;
  for (const InlineChain& frames : branches) {
    if (frames.empty()) continue;
    const size_t index = own_frame_in(frames).value_or(frames.size() - 1);
    const LoopPlace place{frames.size() - 1 - index, frames[index]};
    if (place.frame.line != 0 &&
        std::pair(place.depth, place.frame.line) < std::pair(best.depth, best.frame.line))
      best = place;
  }
  return best;
}

LoopPlace place_of_loop(const MachineLoop& loop, uint32_t module, Namer& namer) {
  return place_among(namer.symbols_of(module).locate(loop.branches));
}

}  // namespace

std::vector<Frame> source_loops_around(const Pc& pc, LoopCode& code, Namer& namer) {
  return mapped(code.loops_around(pc), [&](const MachineLoop& loop) {
    return place_of_loop(loop, pc.module, namer).frame;
  });
}

void mark_loops(Catalog& catalog, std::span<const PcId> pcs, LoopCode& code, Namer& namer) {
  // By module and head. The branches of all loops are located at once, which is much faster.
  std::map<uint32_t, std::map<uint64_t, std::vector<Instruction*>>> members;
  for (const PcId pc : pcs) {
    Instruction& it = catalog.instructions[pc];
    if (const uint64_t head = code.loop_head_of(it.pc)) members[it.pc.module][head].push_back(&it);
  }
  for (const auto& [module, loops] : members) {
    std::vector<uint64_t> branches;
    std::vector<size_t> counts;
    for (const auto& [head, inside] : loops) {
      const bool has_lines =
          !inside.front()->frames.empty() && !inside.front()->frames.back().file.empty();
      const std::vector<uint64_t> own = has_lines
                                            ? code.loops_around(inside.front()->pc).front().branches
                                            : std::vector<uint64_t>();
      branches.insert(branches.end(), own.begin(), own.end());
      counts.push_back(own.size());
    }
    const std::vector<InlineChain> located = namer.symbols_of(module).locate(branches);
    std::span<const InlineChain> rest = located;
    auto count = counts.begin();
    for (const auto& [head, inside] : loops) {
      const LoopMark mark{head, place_among(rest.first(*count)).frame};
      rest = rest.subspan(*count++);
      for (Instruction* it : inside) it->loop = mark;
    }
  }
}

std::vector<std::pair<PcId, PcId>> copies_among(std::span<const PcId> pcs, LoopCode& code,
                                                Namer& namer) {
  std::map<std::pair<uint32_t, uint64_t>, LoopPlace> loop_places;
  std::map<std::pair<std::string, uint32_t>, PcId> first_on_line;
  std::vector<std::pair<PcId, PcId>> copies;
  for (const PcId id : pcs) {
    const Pc& pc = namer.catalog().instructions[id].pc;
    const InlineChain& frames = namer.catalog().instructions[id].frames;
    if (frames.empty() || frames.back().file.empty()) continue;
    const std::vector<MachineLoop> loops = code.loops_around(pc);
    if (loops.empty()) continue;
    const auto [known, is_new] = loop_places.try_emplace({pc.module, loops.front().head});
    if (is_new) known->second = place_of_loop(loops.front(), pc.module, namer);
    const LoopPlace& loop = known->second;
    if (loop.depth >= frames.size()) continue;
    // An accessor's line is the same in every loop that uses it, so the line of its call counts.
    const Frame& statement = frames[frames.size() - 1 - loop.depth];
    const Frame& place = statement.line != 0 ? statement : loop.frame;
    const PcId first = first_on_line.try_emplace({place.file, place.line}, id).first->second;
    if (first != id) copies.emplace_back(first, id);
  }
  return copies;
}

}  // namespace refprof
