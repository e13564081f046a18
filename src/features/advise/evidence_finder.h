// Gathers each traversal's evidence, from the run and from the machine code.
#pragma once

#include "analysis/patterns/returns.h"
#include "features/advise/survey.h"

namespace refprof {

class EvidenceFinder {
 public:
  /// The survey's traversals have been chosen.
  EvidenceFinder(const Replay& replay, LoopCode& code, Survey& survey, Advice& advice);

  /// For each batch of the whole run.
  void add(const Batch& batch);
  /// Once the traversals have their counts and fields.
  void finish();

 private:
  const Pc& pc_of(UseId use) const;
  bool may_be_reread(const TraversalCode& code) const;
  std::optional<Reread> find_reread(const Traversal& traversal, const TraversalCode& code) const;
  std::optional<UseId> find_key_load(const TraversalCode& code) const;
  std::optional<SharedLine> find_shared_line(const TraversalCode& code) const;
  void find_line_splits(const TraversalCode& code, Evidence& evidence) const;

  const Replay& replay_;
  LoopCode& code_;
  Survey& survey_;
  Advice& advice_;
  /// By traversal.
  std::vector<std::optional<NestFinder>> nest_finders_;
  std::optional<ReturnCounter> returns_;
};

}  // namespace refprof
