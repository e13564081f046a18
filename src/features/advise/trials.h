#pragma once

#include <optional>
#include <span>
#include <vector>

#include "features/advise/layouts.h"

namespace refprof {

/// What is known of a run before any change is tried.
struct Survey {
  StepTables tables;
  std::vector<UseCounts> uses;
  /// For each traversal of the advice.
  std::vector<WalkCode> code;
  std::vector<std::vector<VisitedBlock>> visited;
};

/// One change, replayed through the cost model.
class Trial {
 public:
  Trial(const Advice& advice, const Survey& survey, Finding finding,
        std::shared_ptr<const PoolSlots> slots);

  void replay(std::span<const ReplayStep> steps);
  /// With its gains, told for the traversal of its site that it helps most.
  Finding finish() const;

 private:
  void prefetch_node(const ReplayStep& step, const Visit& visit);
  double loop_ns_before(uint32_t traversal) const;
  double loop_ns_after(uint32_t traversal) const;
  /// Copying the nodes, or setting up the prefetches, takes a walk over them.
  double set_up_ns() const;

  const Advice& advice_;
  const Survey& survey_;
  Finding finding_;
  const Traversal& traversal_;
  const Site& site_;
  NewLayout layout_;
  CostModel model_;
  std::optional<VisitFinder> visits_;
  /// By UseId: whether it is of the changed site, and its time afterwards.
  std::vector<uint8_t> is_of_site_;
  std::vector<double> ns_;
};

/// The changes that could help the traversals that stall most.
std::vector<Trial> plan_trials(const Advice& advice, const Survey& survey);

}  // namespace refprof
