#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <span>
#include <vector>

#include "analysis/replay/disjoint_sets.h"
#include "features/advise/loops.h"

namespace refprof {

/// A traversal's arrival at a node.
struct Visit {
  /// The index of its step in the batch.
  uint32_t step;
  /// The node's offset in its block.
  uint64_t offset;
  bool starts_walk;
  bool came_by_link;
};

/// Tells which steps of a run are one traversal's visits.
class VisitFinder {
 public:
  VisitFinder(const WalkCode& code, const Site& site, std::span<const UseCounts> uses);

  bool is_member(UseId use) const { return roles_[use] != Role::none; }
  /// Call it with each batch in turn.
  std::vector<Visit> find(std::span<const ReplayStep> steps);

 private:
  enum class Role : uint8_t { none, member, link };

  bool starts_walk(uint64_t node, bool came_by_link) const;

  WalkKind kind_;
  uint64_t node_bytes_;
  uint64_t stride_bytes_;
  std::vector<Role> roles_;
  /// The member that usually touches a node first.
  UseId entry_;
  /// The latest first.
  std::array<uint64_t, 4> recent_nodes_{};
  uint64_t first_node_ = 0;
  uint64_t walk_visits_ = 0;
  uint64_t steps_since_visit_ = UINT32_MAX;
};

/// A heap block that a traversal visits, and the number of the instance that it belongs to.
struct VisitedBlock {
  BlockId block;
  uint32_t instance;
};

/// Measures one traversal.
class WalkCounter {
 public:
  WalkCounter(const WalkCode& code, const Site& site, std::span<const UseCounts> uses);

  void add(std::span<const ReplayStep> steps);
  /// Fills in its counts, and returns its blocks in the order of their first visits.
  std::vector<VisitedBlock> finish(Traversal& traversal);

 private:
  static constexpr uint32_t kNoNode = UINT32_MAX;

  struct OpenLine {
    uint64_t line = 0;
    uint64_t used_bytes = 0;
  };

  void visit(const ReplayStep& step, const Visit& visit);
  uint32_t number_of(BlockId block, uint64_t offset);
  void touch(const ReplayStep& step);

  WalkKind kind_;
  const Site& site_;

  VisitFinder finder_;

  absl::flat_hash_map<std::pair<BlockId, uint64_t>, uint32_t> numbers_;
  /// The block of each node.
  std::vector<BlockId> nodes_;
  /// By the last two nodes, as a tree's iterator passes a node on its way down and on its way up.
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, uint32_t> successors_;
  std::vector<uint8_t> ways_in_;
  uint32_t node_before_last_ = kNoNode;
  DisjointSets instances_;
  uint32_t last_node_ = kNoNode;
  uint64_t visits_ = 0;
  uint64_t walks_ = 0;
  uint64_t revisits_ = 0;
  uint64_t same_successors_ = 0;
  /// A stride's nodes are not kept: only the longest walk from each start.
  std::vector<uint64_t> longest_walks_;
  uint64_t walk_length_ = 0;

  std::array<OpenLine, 16> open_lines_{};
  uint64_t lines_ = 0;
  uint64_t used_bytes_ = 0;
};

}  // namespace refprof
