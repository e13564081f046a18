#pragma once

#include "analysis/machine/shapes.h"
#include "analysis/replay/pool_replay.h"
#include "features/tune/call_groups.h"

namespace refprof {

/// A run that has been read once.
struct TrainingInput {
  std::string name;
  const RunFacts* facts = nullptr;
  Namer* namer = nullptr;
  Recording* replay = nullptr;
};

struct PoolMember {
  GroupId group = 0;
  OwnerHint hint;
  bool operator==(const PoolMember&) const = default;
};
using PoolMembers = std::vector<PoolMember>;

/// A plan in the making.
struct Design {
  std::vector<PoolMembers> pools;
  /// To be timed with the caches as they are, and not as they are for a larger input.
  bool at_true_scale = false;
};

/// Tries designs on one run. A training input is usually small enough to fit the caches that a real
/// one overflows, so the caches are shrunk until this run overflows them too.
class TrainingRun {
 public:
  /// Reads the run once more, to time it as it is and to see which blocks follow each other.
  TrainingRun(const TrainingInput& input, std::vector<GroupId> group_of_context, size_t groups,
              const HierarchyShape& machine);

  /// The modelled time of the run's references, allocator calls and page faults under each design.
  /// This reads the run once more.
  std::vector<double> time(std::span<const Design> designs);
  uint64_t peak_bytes(const Design& design) const { return place(design).peak_bytes(); }
  VisitEvidence evidence_for(std::span<const GroupId> members) const;

  double base_ns() const { return base_ns_; }
  uint64_t base_peak_bytes() const { return base_peak_bytes_; }
  /// The time spent on a group's blocks, and on allocating them.
  double group_ns(GroupId group) const { return group_ns_[group]; }
  /// How much of the visits to the second group's blocks come right after one to the first's.
  double affinity(GroupId from, GroupId to) const;
  bool has_hints() const { return !tables_.hints.empty(); }

 private:
  GroupId group_of(BlockId block) const {
    return block != 0 ? group_of_context_[tables_.blocks[block].context] : kNoGroup;
  }
  void survey();
  void sample(const VisitPair& pair);
  PooledHeap place(const Design& design) const;
  double heap_ns(const PooledHeap& heap) const;

  const TrainingInput& input_;
  std::vector<GroupId> group_of_context_;
  HierarchyShape machine_;
  HierarchyShape shrunk_machine_;
  SiteTable sites_;
  StepTables tables_;

  double base_ns_ = 0;
  uint64_t base_peak_bytes_ = 0;
  std::vector<double> group_ns_;
  /// An even sample: those whose hashed number has `sample_bits_` leading zeros.
  std::vector<std::pair<uint32_t, VisitPair>> pairs_;
  uint64_t pair_count_ = 0;
  int sample_bits_ = 0;
  absl::flat_hash_map<std::pair<GroupId, GroupId>, double> flow_;
};

}  // namespace refprof
