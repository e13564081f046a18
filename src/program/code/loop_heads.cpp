// Finds loops in a depth-first tree of the blocks, as Havlak does: an edge to an ancestor closes a
// loop. That gives the natural loops if the graph is reducible, and still nests them if it is not.
#include "program/code/loop_heads.h"

#include <map>

namespace refprof {
namespace {

class DepthFirstTree {
 public:
  /// Blocks that the entry does not reach, such as exception handlers, become further roots.
  explicit DepthFirstTree(const BlockGraph& graph) : descendants_(graph.blocks.size()) {
    search_from(graph.entry, graph);
    for (size_t block = 0; block < graph.blocks.size(); ++block) {
      if (is_reached(block) || graph.blocks[block].is_padding) continue;
      other_roots.push_back(block);
      search_from(block, graph);
    }
  }

  /// A block is its own descendant.
  bool descends(size_t block, size_t ancestor) const {
    const auto [first, end] = descendants_[ancestor];
    return descendants_[block].first >= first && descendants_[block].first < end;
  }

  std::vector<size_t> preorder;
  std::vector<size_t> other_roots;

 private:
  bool is_reached(size_t block) const { return descendants_[block].first != 0; }

  void search_from(size_t root, const BlockGraph& graph) {
    for (std::vector<std::pair<size_t, bool>> pending{{root, false}}; !pending.empty();) {
      const auto [block, is_finished] = pending.back();
      pending.pop_back();
      if (is_finished) descendants_[block].second = preorder.size() + 1;
      if (is_reached(block)) continue;
      preorder.push_back(block);
      descendants_[block].first = preorder.size();
      pending.emplace_back(block, true);
      for (const size_t next : graph.blocks[block].successors) pending.emplace_back(next, false);
    }
  }

  /// For each block, the range of its descendants' preorder numbers, which count from 1.
  std::vector<std::pair<size_t, size_t>> descendants_;
};

}  // namespace

LoopNest nest_of_loops(BlockGraph& graph) {
  // Jumps with unknown targets are taken to reach the blocks that nothing else does.
  if (graph.dispatcher)
    graph.blocks[*graph.dispatcher].successors = DepthFirstTree(graph).other_roots;
  const DepthFirstTree tree(graph);
  std::vector<std::vector<size_t>> predecessors(graph.blocks.size());
  for (const size_t block : tree.preorder) {
    for (const size_t next : graph.blocks[block].successors) predecessors[next].push_back(block);
  }
  LoopNest nest;
  nest.header_of.resize(graph.blocks.size());
  nest.blocks_of.resize(graph.blocks.size());
  std::vector<size_t> last_header(graph.blocks.size(), SIZE_MAX);
  // A loop holds the descendants of its header that lead back to it. Inner loops go first.
  for (auto header = tree.preorder.rbegin(); header != tree.preorder.rend(); ++header) {
    for (std::vector<size_t> pending = predecessors[*header]; !pending.empty();) {
      const size_t block = pending.back();
      pending.pop_back();
      if (last_header[block] == *header || !tree.descends(block, *header)) continue;
      last_header[block] = *header;
      if (!nest.header_of[block]) nest.header_of[block] = *header;
      nest.blocks_of[*header].push_back(block);
      pending.insert(pending.end(), predecessors[block].begin(), predecessors[block].end());
    }
  }
  return nest;
}

std::vector<std::optional<Pc>> innermost_loop_heads(const Catalog& catalog,
                                                    std::span<const PcId> pcs) {
  const auto pc_at = [&](size_t position) { return catalog.instructions[pcs[position]].pc; };
  std::map<uint32_t, std::vector<size_t>> by_module;
  for (size_t at = 0; at < pcs.size(); ++at) by_module[pc_at(at).module].push_back(at);
  std::vector<std::optional<Pc>> result(pcs.size());
  for (const auto& [module, positions] : by_module) {
    std::optional<ElfFile> file =
        ElfFile::open_build(catalog.modules[module].path, catalog.modules[module].identity);
    if (!file) continue;
    ControlFlow flow(*std::move(file));
    std::map<const Symbol*, std::vector<size_t>> by_function;
    for (const size_t at : positions) by_function[flow.function_at(pc_at(at).offset)].push_back(at);
    by_function.erase(nullptr);
    for (const auto& [function, members] : by_function) {
      BlockGraph graph = flow.graph_of(*function);
      const LoopNest nest = nest_of_loops(graph);
      for (const size_t at : members) {
        if (const auto header = nest.header_of[graph.block_at(pc_at(at).offset)])
          result[at] = {module, graph.blocks[*header].start};
      }
    }
  }
  return result;
}

}  // namespace refprof
