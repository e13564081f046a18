#include "features/advise/walks.h"

#include <bit>
#include <numeric>

namespace refprof {

namespace {

/// An indexed walk ends when this many other references come between two visits.
constexpr uint64_t kPauseSteps = 1000;
/// A chain that is back at its first node sooner has only been in a small subtree.
constexpr uint64_t kLeastLap = 8;
constexpr uint8_t kWaysIn = 3;

double ratio(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

VisitFinder::VisitFinder(const WalkCode& code, const Site& site, std::span<const UseCounts> uses)
    : kind_(code.kind),
      node_bytes_(site.layout.size_bytes),
      stride_bytes_(std::abs(uses[code.members.front()].stride_bytes)),
      roles_(uses.size()),
      entry_(std::ranges::max(code.members, {}, [&](UseId use) { return uses[use].first_uses; })) {
  for (const UseId use : code.members) roles_[use] = Role::member;
  for (const UseId use : code.links) roles_[use] = Role::link;
}

std::vector<Visit> VisitFinder::find(std::span<const ReplayStep> steps) {
  std::vector<Visit> visits;
  for (uint32_t index = 0; index < steps.size(); ++index) {
    const ReplayStep& step = steps[index];
    ++steps_since_visit_;
    if (!is_member(step.use)) continue;
    const uint64_t within = step.offset % node_bytes_;
    const uint64_t node = step.address - within;
    // Going back to a node, as recursion or a stencil does, is no new visit.
    const bool is_new = kind_ == WalkKind::pointer_chain
                            ? node != recent_nodes_[0] && (step.is_first_use || step.use == entry_)
                            : std::ranges::count(recent_nodes_, node) == 0;
    if (!is_new) continue;
    const bool came_by_link = step.is_first_use && roles_[step.producer.use] == Role::link;
    visits.push_back({index, step.offset - within, starts_walk(node, came_by_link), came_by_link});
    if (visits.back().starts_walk) {
      first_node_ = node;
      walk_visits_ = 0;
    }
    ++walk_visits_;
    recent_nodes_ = {node, recent_nodes_[0], recent_nodes_[1], recent_nodes_[2]};
    steps_since_visit_ = 0;
  }
  return visits;
}

bool VisitFinder::starts_walk(uint64_t node, bool came_by_link) const {
  const uint64_t last = recent_nodes_[0];
  switch (kind_) {
    case WalkKind::pointer_chain:
      return !came_by_link || last == 0 || (node == first_node_ && walk_visits_ >= kLeastLap);
    case WalkKind::stride:
      return std::max(node, last) - std::min(node, last) > 2 * std::max(stride_bytes_, node_bytes_);
    default:
      return node == first_node_ || steps_since_visit_ > kPauseSteps;
  }
}

WalkCounter::WalkCounter(const WalkCode& code, const Site& site, std::span<const UseCounts> uses)
    : kind_(code.kind), site_(site), finder_(code, site, uses) {}

void WalkCounter::add(std::span<const ReplayStep> steps) {
  for (const Visit& found : finder_.find(steps)) visit(steps[found.step], found);
  for (const ReplayStep& step : steps) {
    if (finder_.is_member(step.use)) touch(step);
  }
}

uint32_t WalkCounter::number_of(BlockId block, uint64_t offset) {
  const std::pair key(block, offset / site_.layout.size_bytes);
  const uint32_t number = numbers_.try_emplace(key, nodes_.size()).first->second;
  if (number == nodes_.size()) nodes_.push_back(block);
  return number;
}

void WalkCounter::visit(const ReplayStep& step, const Visit& visit) {
  ++visits_;
  walks_ += static_cast<uint64_t>(visit.starts_walk);

  if (kind_ == WalkKind::stride && site_.is_array) {
    if (visit.starts_walk || last_node_ == kNoNode) {
      last_node_ = number_of(step.block, visit.offset);
      longest_walks_.resize(nodes_.size());
      walk_length_ = 0;
    }
    longest_walks_[last_node_] = std::max(longest_walks_[last_node_], ++walk_length_);
    return;
  }
  const uint32_t node = number_of(step.block, visit.offset);
  if (visit.came_by_link)
    instances_.join(node, number_of(step.producer.block, step.producer.offset));
  ways_in_.resize(nodes_.size());
  if (visit.starts_walk) last_node_ = kNoNode;
  if (last_node_ != kNoNode) {
    const auto [before, is_new] = successors_.try_emplace({node_before_last_, last_node_}, node);
    // A node can be met in a few ways; beyond those, a new way is a new order.
    const bool is_disorder = is_new && ++ways_in_[last_node_] > kWaysIn;
    revisits_ += static_cast<uint64_t>(!is_new || is_disorder);
    same_successors_ +=
        static_cast<uint64_t>(!is_new && std::exchange(before->second, node) == node);
    if (is_disorder) {
      successors_.erase(before);
      ways_in_[last_node_] = kWaysIn;
    }
  }
  node_before_last_ = std::exchange(last_node_, node);
}

void WalkCounter::touch(const ReplayStep& step) {
  const uint64_t line = step.address / kModelLineBytes;
  OpenLine& open = open_lines_[line % open_lines_.size()];
  if (open.line != line) {
    ++lines_;
    open = {line, 0};
  }
  const uint64_t bytes =
      step.size_bytes >= 64 ? ~uint64_t{0} : (uint64_t{1} << step.size_bytes) - 1;
  const uint64_t added = bytes << step.address % kModelLineBytes & ~open.used_bytes;
  used_bytes_ += std::popcount(added);
  open.used_bytes |= added;
}

std::vector<VisitedBlock> WalkCounter::finish(Traversal& traversal) {
  traversal.visits = visits_;
  traversal.walks = std::max<uint64_t>(walks_, 1);
  traversal.nodes = std::max<uint64_t>(
      {1, nodes_.size(),
       std::accumulate(longest_walks_.begin(), longest_walks_.end(), uint64_t{0})});
  traversal.stability = longest_walks_.empty() ? ratio(same_successors_, revisits_) : 1;
  traversal.lines_per_visit = ratio(lines_, visits_);
  traversal.bytes_used_per_line = ratio(used_bytes_, lines_);

  std::vector<VisitedBlock> blocks;
  absl::flat_hash_map<uint32_t, uint32_t> instance_numbers;
  for (uint32_t node = 0; node < nodes_.size(); ++node) {
    const uint32_t key = kind_ == WalkKind::pointer_chain ? instances_.find(node)
                         : site_.is_array                 ? nodes_[node]
                                                          : 0;
    const uint32_t instance =
        instance_numbers.try_emplace(key, instance_numbers.size()).first->second;
    if (!site_.is_array && nodes_[node] != 0) blocks.push_back({nodes_[node], instance});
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

}  // namespace refprof
