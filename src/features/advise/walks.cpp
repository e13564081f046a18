// Follows each traversal from node to node, and keeps for each node which ones came after it.
#include "features/advise/survey.h"

#include <bit>
#include <deque>
#include <numeric>

#include "base/disjoint_sets.h"
#include "features/advise/repeats.h"
#include "features/advise/visits.h"

namespace refprof {

namespace {

/// Numbers a traversal's nodes from 1, in the order in which it meets them.
enum NodeId : uint32_t { kNoNode = 0 };

class WalkCounter {
 public:
  WalkCounter(const TraversalCode& code, const Site& site, std::span<const UseCounts> uses,
              size_t blocks)
      : kind_(code.kind), site_(site), finder_(code, site, uses), first_nodes_(blocks) {}

  /// Loads this counter's own tables early, for the blocks of two steps that will come.
  void load_ahead(BlockId coming, BlockId later) const {
    load_early(&nodes_[first_nodes_[coming]]);
    load_early(&first_nodes_[later]);
  }

  /// Bursts are numbered from 1.
  void start_burst(uint32_t burst) {
    end_stride();
    burst_ = burst;
    follows_pause_ = true;
    finder_.forget_walk();
  }

  /// For each step of a member.
  void add(const Step& step, uint64_t time) {
    if (const std::optional<Visit> found = finder_.visit_at(step, time)) visit(step, *found);
    touch_line(step);
  }

  std::vector<VisitedBlock> finish(Traversal& traversal, const BurstSummary& kept) {
    end_stride();
    if (burst_ > 0 && kind_ == WalkKind::pointer_chain) join_cut_structures();
    traversal.unseen_repeats = unseen_repeats(ratio(sightings_, sighted_), kept);
    traversal.visits = visits_;
    traversal.walks = std::max<uint64_t>(walks_, 1);
    traversal.nodes = std::max<uint64_t>({1, nodes_.size() - 1, strided_nodes()});
    traversal.stability = longest_walks_.empty() ? ratio(same_successors_, revisits_) : 1;
    traversal.lines_per_visit = ratio(lines_, visits_);
    traversal.bytes_used_per_line = ratio(used_bytes_, lines_);

    std::vector<VisitedBlock> blocks;
    absl::flat_hash_map<uint32_t, uint32_t> instance_numbers;
    for (uint32_t node = 1; node < nodes_.size(); ++node) {
      const BlockId block = nodes_[node].block;
      const uint32_t key = kind_ == WalkKind::pointer_chain ? instances_.find(node)
                           : site_.is_array                 ? block
                                                            : kNoBlock;
      const uint32_t instance =
          instance_numbers.try_emplace(key, instance_numbers.size()).first->second;
      if (!site_.is_array && block != kNoBlock)
        blocks.push_back({block, instance, 2 * nodes_[node].first_visit <= visits_});
    }
    traversal.instances = instance_numbers.size();

    std::vector<VisitedBlock> allocated = blocks;
    std::ranges::sort(allocated, {}, &VisitedBlock::block);
    uint64_t changes = 0;
    for (size_t at = 1; at < allocated.size(); ++at) {
      changes += static_cast<uint64_t>(allocated[at].instance != allocated[at - 1].instance);
    }
    traversal.interleaving = ratio(changes, allocated.size());
    return blocks;
  }

 private:
  struct Node {
    /// A tree's iterator passes a node on its way down and on its way up, so the next node is kept
    /// for up to three previous nodes. Coming from a fourth counts as a change of order.
    struct Way {
      NodeId before;
      NodeId next;
    };
    BlockId block;
    /// The link that led here last came from this node, so the two are of one instance already.
    NodeId linked_from;
    uint64_t first_visit;
    std::array<Way, 3> ways;
  };
  /// What the bursts saw of a stride over one array.
  struct Extent {
    uint64_t least_offset = UINT64_MAX;
    uint64_t most_offset = 0;
    uint32_t last_burst = 0;
  };
  struct Sighting {
    uint32_t last_burst;
    bool starts_walk;
  };
  struct OpenLine {
    uint64_t line = 0;
    uint64_t used_bytes = 0;
  };

  NodeId node_at(BlockId block, uint64_t offset) {
    const uint64_t size = site_.layout.size_bytes;
    NodeId& node = offset < size ? first_nodes_[block] : further_nodes_[{block, offset / size}];
    if (node == kNoNode) {
      node = next_id<NodeId>(nodes_);
      nodes_.push_back({block, kNoNode, visits_});
    }
    return node;
  }

  void visit(const Step& step, const Visit& visit) {
    ++visits_;
    // A burst's first visit is in the middle of a walk.
    const bool starts_walk = !std::exchange(follows_pause_, false) && visit.starts_walk;
    walks_ += static_cast<uint64_t>(starts_walk);
    if (kind_ == WalkKind::stride && site_.is_array) {
      if (visit.starts_walk) {
        last_node_ = starts_walk ? node_at(step.block, visit.offset) : kNoNode;
        longest_walks_.resize(nodes_.size());
        walk_length_ = 0;
        end_stride();
        extend_stride({step.block, visit.offset});
      }
      longest_walks_[last_node_] = std::max(longest_walks_[last_node_], ++walk_length_);
      stride_end_ = {step.block, visit.offset};
      return;
    }
    const NodeId node = node_at(step.block, visit.offset);
    if (burst_ > 0) {
      sightings_of_nodes_.extend(nodes_.size() - sightings_of_nodes_.size());
      sightings_of_nodes_[node].starts_walk |= starts_walk;
      note_sighting(sightings_of_nodes_[node].last_burst);
    }
    if (visit.came_by_link) {
      const NodeId from = node_at(step.producer().block, step.producer().offset);
      if (std::exchange(nodes_[node].linked_from, from) != from) instances_.join(node, from);
    }
    if (visit.starts_walk) last_node_ = kNoNode;
    if (last_node_ != kNoNode) note_successor(nodes_[last_node_], node);
    node_before_last_ = std::exchange(last_node_, node);
  }

  void note_sighting(uint32_t& last_burst) {
    sighted_ += static_cast<uint64_t>(last_burst == 0);
    sightings_ += static_cast<uint64_t>(std::exchange(last_burst, burst_) != burst_);
  }

  void extend_stride(std::pair<BlockId, uint64_t> place) {
    if (burst_ == 0) return;
    Extent& extent = extents_[place.first];
    extent.least_offset = std::min(extent.least_offset, place.second);
    extent.most_offset = std::max(extent.most_offset, place.second);
    note_sighting(extent.last_burst);
  }
  void end_stride() {
    if (stride_end_) extend_stride(*std::exchange(stride_end_, {}));
  }

  /// Walks that the bursts have cut are too short to tell, so the extents are looked at too.
  uint64_t strided_nodes() const {
    if (longest_walks_.empty()) return 0;
    uint64_t spanned = 0;
    for (const auto& [block, extent] : extents_) {
      spanned += (extent.most_offset - extent.least_offset) / finder_.step_bytes() + 1;
    }
    return std::max(spanned, std::reduce(longest_walks_.begin() + 1, longest_walks_.end()));
  }

  /// If most nodes are in structures whose start no burst saw, then walks are longer than bursts,
  /// and those are more likely pieces of one structure than structures of their own.
  void join_cut_structures() {
    std::vector<bool> has_start(nodes_.size());
    for (uint32_t node = 1; node < sightings_of_nodes_.size(); ++node) {
      if (sightings_of_nodes_[node].starts_walk) has_start[instances_.find(node)] = true;
    }
    std::vector<uint32_t> cut;
    for (uint32_t node = 1; node < nodes_.size(); ++node) {
      if (!has_start[instances_.find(node)]) cut.push_back(node);
    }
    if (2 * cut.size() < nodes_.size()) return;
    for (const uint32_t node : cut) instances_.join(node, cut.front());
  }

  void note_successor(Node& node, NodeId next) {
    for (Node::Way& way : node.ways) {
      if (way.next != kNoNode && way.before != node_before_last_) continue;
      revisits_ += static_cast<uint64_t>(way.next != kNoNode);
      same_successors_ += static_cast<uint64_t>(way.next == next);
      way = {node_before_last_, next};
      return;
    }
    ++revisits_;
  }

  void touch_line(const Step& step) {
    const uint64_t line = step.address / kModelLineBytes;
    OpenLine& open = open_lines_[line % open_lines_.size()];
    lines_ += static_cast<uint64_t>(open.line != line);
    const uint64_t used = open.line == line ? open.used_bytes : 0;
    const uint64_t bytes =
        step.size_bytes >= 64 ? ~uint64_t{0} : (uint64_t{1} << step.size_bytes) - 1;
    const uint64_t added = bytes << step.address % kModelLineBytes & ~used;
    used_bytes_ += std::popcount(added);
    open = {line, used | added};
  }

  WalkKind kind_;
  const Site& site_;
  VisitFinder finder_;

  LargeVector<Node> nodes_{1};
  /// The node at the start of each block, and an array's others by their block and index.
  LargeVector<NodeId> first_nodes_;
  absl::flat_hash_map<std::pair<BlockId, uint64_t>, NodeId> further_nodes_;
  DisjointSets instances_;
  NodeId node_before_last_ = kNoNode;
  NodeId last_node_ = kNoNode;
  uint64_t visits_ = 0;
  uint64_t walks_ = 0;
  uint64_t revisits_ = 0;
  uint64_t same_successors_ = 0;
  /// A stride's nodes are not kept: only the longest walk from each start.
  std::vector<uint64_t> longest_walks_;
  uint64_t walk_length_ = 0;

  /// The following are only for a run in bursts. A sighting is of a node, or of a stride's array,
  /// in one burst.
  uint32_t burst_ = 0;
  bool follows_pause_ = false;
  uint64_t sightings_ = 0;
  uint64_t sighted_ = 0;
  LargeVector<Sighting> sightings_of_nodes_;
  absl::flat_hash_map<BlockId, Extent> extents_;
  /// The block and the offset of the latest visit of a stride.
  std::optional<std::pair<BlockId, uint64_t>> stride_end_;

  std::array<OpenLine, 16> open_lines_{};
  uint64_t lines_ = 0;
  uint64_t used_bytes_ = 0;
};

}  // namespace

void measure_walks(Replay& replay, Advice& advice, Survey& survey, const StepReader& other_reader) {
  std::deque<WalkCounter> counters;
  std::vector<WalkCounter*> counter_of_use(survey.uses.size());
  for (const TraversalCode& code : survey.code) {
    const Site& site = advice.sites[advice.traversals[counters.size()].site];
    counters.emplace_back(code, site, survey.uses, replay.heap().blocks.size());
    for (const UseId use : code.members) counter_of_use[use] = &counters.back();
  }
  uint64_t time = 0;
  uint32_t burst = 0;
  const auto follow = [&](const Batch& batch) {
    other_reader(batch);
    if (std::exchange(burst, batch.burst) != batch.burst) {
      for (WalkCounter& counter : counters) counter.start_burst(burst);
    }
    counter_of_use.resize(batch.use_count);
    constexpr size_t kAhead = 16;
    const std::span<const Step> steps = batch.steps;
    for (size_t at = 0; at < steps.size(); ++at) {
      ++time;
      WalkCounter* counter = counter_of_use[steps[at].use];
      if (counter == nullptr) continue;
      if (at + 2 * kAhead < steps.size())
        counter->load_ahead(steps[at + kAhead].block, steps[at + 2 * kAhead].block);
      counter->add(steps[at], time);
    }
  };
  replay.read_whole_run("following traversals", follow);
  for (WalkCounter& counter : counters) {
    survey.visited.push_back(
        counter.finish(advice.traversals[survey.visited.size()], advice.bursts));
  }
}

}  // namespace refprof
