// Tells which steps of a run are a traversal's visits to its nodes, and where its walks begin.
#pragma once

#include "features/advise/traversal_code.h"

namespace refprof {

struct Visit {
  /// The node's offset in its block.
  uint64_t offset;
  bool starts_walk;
  bool came_by_link;
};

class VisitFinder {
 public:
  VisitFinder(const TraversalCode& code, const Site& site, std::span<const UseCounts> uses)
      : kind_(code.kind),
        node_bytes_(site.layout.size_bytes),
        stride_bytes_(std::abs(uses[code.members.front()].stride_bytes)),
        roles_(uses.size()),
        entry_(
            std::ranges::max(code.members, {}, [&](UseId use) { return uses[use].first_uses; })) {
    for (const UseId use : code.members) roles_[use] = Role::member;
    for (const UseId use : code.links) roles_[use] = Role::link;
  }

  bool is_member(UseId use) const { return roles_[use] != Role::none; }

  /// How far apart the nodes of a stride are.
  uint64_t step_bytes() const { return std::max(stride_bytes_, node_bytes_); }
  /// After a pause, nothing is known of the walk that is under way.
  void forget_walk() { recent_nodes_ = {}; }

  /// Call it with each step of a member in turn. `time` counts all steps of the run.
  std::optional<Visit> visit_at(const Step& step, uint64_t time) {
    const uint64_t within = step.offset < node_bytes_ ? step.offset : step.offset % node_bytes_;
    const uint64_t node = step.address - within;
    // Going back to a node, as recursion or a stencil does, is no new visit.
    const bool is_new = kind_ == WalkKind::pointer_chain
                            ? node != recent_nodes_[0] && (step.is_first_use || step.use == entry_)
                            : std::ranges::count(recent_nodes_, node) == 0;
    if (!is_new) return {};
    // The whole run can have uses that the excerpt, and so `roles_`, lacks.
    const UseId producer = step.producer().use;
    const bool came_by_link =
        step.is_first_use && producer < roles_.size() && roles_[producer] == Role::link;
    const Visit visit{step.offset - within, starts_walk(node, came_by_link, time), came_by_link};
    if (visit.starts_walk) {
      first_node_ = node;
      walk_visits_ = 0;
    }
    ++walk_visits_;
    recent_nodes_ = {node, recent_nodes_[0], recent_nodes_[1], recent_nodes_[2]};
    last_time_ = time;
    return visit;
  }

 private:
  enum class Role : uint8_t { none, member, link };

  /// An indexed walk ends when this many other references come between two visits.
  static constexpr uint64_t kPauseSteps = 1000;
  /// A chain that is back at its first node sooner has only been in a small subtree.
  static constexpr uint64_t kLeastLap = 8;

  bool starts_walk(uint64_t node, bool came_by_link, uint64_t time) const {
    const uint64_t last = recent_nodes_[0];
    if (last == 0) return true;
    if (kind_ == WalkKind::pointer_chain)
      return !came_by_link || (node == first_node_ && walk_visits_ >= kLeastLap);
    if (kind_ == WalkKind::indexed) return node == first_node_ || time - last_time_ > kPauseSteps;
    return std::max(node, last) - std::min(node, last) > 2 * step_bytes();
  }

  WalkKind kind_;
  uint64_t node_bytes_;
  uint64_t stride_bytes_;
  /// By UseId.
  std::vector<Role> roles_;
  /// The member that usually touches a node first.
  UseId entry_;
  /// The latest first.
  std::array<uint64_t, 4> recent_nodes_{};
  uint64_t first_node_ = 0;
  uint64_t walk_visits_ = 0;
  uint64_t last_time_ = 0;
};

}  // namespace refprof
