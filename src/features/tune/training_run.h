// Times designs of pools on one training run.
#pragma once

#include <map>

#include "analysis/replay/owners.h"
#include "analysis/replay/real_time.h"
#include "features/tune/call_groups.h"

namespace refprof {

struct PoolMember {
  GroupId group{};
  OwnerHint hint;
  bool has_small_owners = false;
  auto operator<=>(const PoolMember&) const = default;  // NOLINT(modernize-use-nullptr)
};
using PoolMembers = std::vector<PoolMember>;

/// A plan in the making.
struct Design {
  std::vector<PoolMembers> pools;
  /// To be timed with the caches as they are, and not as they are for a larger input.
  bool at_true_scale = false;
  auto operator<=>(const Design&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// A training input is usually small enough to fit the caches that a real one overflows, so the
/// caches are shrunk until this run overflows them too.
class TrainingRun {
 public:
  /// Times the run as it is, and sees which blocks follow each other.
  TrainingRun(Recording& recording, std::vector<GroupId> group_of_context, size_t groups,
              const HierarchyShape& machine);

  /// How many times faster the run's references, allocator calls and page faults get under each
  /// design. Each is timed only once.
  std::vector<double> gains_of(std::span<const Design> designs);
  /// How many times faster the whole run gets, by its sampled CPU time, if that is known. The
  /// design is at the true scale, and has been timed.
  std::optional<double> whole_run_gain(const Design& design) const;
  double peak_bytes(const std::vector<PoolMembers>& pools);
  VisitEvidence evidence_for(std::span<const GroupId> members) const;

  const Replay& replay() const { return replay_; }
  /// The share of the run's time that goes to a group's blocks, and to allocating them.
  double time_share(GroupId group) const { return group_ns_[group] / times_.at({}); }
  /// That of some uses: by the run's samples if it has enough and they say more, else by the model.
  double time_share(std::span<const UseId> uses) const;
  /// How much of the visits to the second group's blocks come right after one to the first's.
  double affinity(GroupId from, GroupId to) const;

 private:
  void observe(const Batch& batch, std::span<const Picoseconds> times);
  void sample(const VisitPair& pair);
  PooledHeap place(const std::vector<PoolMembers>& pools) const;
  void note_timing(const Design& design, const Timing& timing, const PooledHeap& heap);

  Replay replay_;
  std::vector<GroupId> group_of_context_;
  std::vector<GroupId> group_of_block_;
  HierarchyShape machine_;
  HierarchyShape shrunk_machine_;
  /// The share of the allocations that come after `--skip`. The others cost no time.
  double timed_share_ = 0;
  /// These count the blocks that live in no burst too, which the heap's history lacks.
  double allocations_ = 0;
  /// By GroupId: those that the history lacks.
  std::vector<double> omitted_;
  /// What is known of the designs so far, in nanoseconds and in bytes.
  std::map<Design, double> times_;
  std::map<std::vector<PoolMembers>, double> peaks_;
  /// By UseId, for the designs at the true scale.
  std::map<Design, std::vector<double>> use_ns_;

  /// These two are for the shrunk caches.
  std::vector<double> base_use_ns_;
  std::optional<RealTime> real_time_;

  /// These two are by GroupId.
  std::vector<double> group_ns_;
  std::vector<BlockId> last_of_group_;
  BlockId last_block_ = kNoBlock;
  /// An even sample: those whose hashed number has `sample_bits_` leading zeros.
  std::vector<std::pair<uint32_t, VisitPair>> pairs_;
  uint64_t pair_count_ = 0;
  int sample_bits_ = 0;
  absl::flat_hash_map<std::pair<GroupId, GroupId>, double> flow_;
};

}  // namespace refprof
