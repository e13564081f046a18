// The signatures of several inputs side by side, and what they say about those inputs.
#pragma once

#include "analysis/profile/compatibility.h"

namespace refprof {

/// Each input's shares of hot heat, in percent. An event is a signature, or the set of its
/// instructions, and has the same number in every input.
struct ShareTable {
  /// An event and its percentage.
  using Share = std::pair<uint32_t, double>;

  size_t events = 0;
  /// For each input, the events that it has, each once.
  std::vector<std::vector<Share>> inputs;

  /// For each event, how many inputs have it.
  std::vector<uint32_t> count_inputs() const;
};

struct SignatureTable {
  explicit SignatureTable(std::span<const NamedProfile> profiles);

  Catalog catalog;
  /// For each event of `exact`: its instructions, and the event of `sets` that it belongs to.
  std::vector<std::vector<PcId>> signatures;
  std::vector<uint32_t> set_of;
  ShareTable exact;
  ShareTable sets;
};

/// Sorts the signatures by how they recur in the other inputs. Needs two inputs or more.
Categories categorise(const SignatureTable& table);

/// Finds the best single training input, and the smallest set of inputs whose scaled merge overlaps
/// every input to within `tolerance` points of what the merge of all does. Needs two inputs or
/// more. Beyond ten the search is greedy, so a smaller set might serve too.
InputChoice choose_inputs(const ShareTable& table, Match match, double tolerance);

}  // namespace refprof
