// Sums a profile's costs by loop, function, origin or field. The rows of each kind add up to the
// profile's total.
#pragma once

#include <optional>

#include "analysis/profile/profile.h"

namespace refprof {

enum class RowKind : uint8_t {
  /// A loop of the source with all its machine copies, or what a function does outside its loops.
  loop,
  /// A function of the source, wherever it was inlined.
  function,
  origin,
  field
};

struct CostRow {
  Cost cost;
  /// For code: its costliest instruction, its place, and whether it is a loop.
  PcId pc{};
  Frame place;
  bool is_loop = false;
  /// For library code: the user's call that most of its sampled references came from.
  std::optional<PcId> caller;
  OriginId origin = kUnknownOrigin;
  std::string field;
  /// Indices of the uses that it sums.
  std::vector<uint32_t> uses;
};

struct CostRows {
  /// The most stall comes first, and then the most references.
  std::vector<CostRow> rows;
  /// For code: the row of each instruction, if it has one.
  std::vector<std::optional<size_t>> of_instruction;
};

/// The profile's costs with their `hot_references`. Of a profile without costs, they have only
/// those and the references.
std::vector<UseCost> use_costs_of(const Profile& profile);
Cost total_of(std::span<const UseCost> uses);

CostRows cost_rows(const Profile& profile, std::span<const UseCost> uses, RowKind kind);

/// A loop with all that a report says of it.
struct LoopSummary : CostRow {
  /// Its rows by origin, each with its rows by field.
  std::vector<std::pair<CostRow, std::vector<CostRow>>> data;
  /// Indices of the profile's signatures that lie mostly in it, hottest first.
  std::vector<uint32_t> signatures;
  /// Its share of the sampled CPU time, from 0 to 1. A loop's includes what it calls outside other
  /// loops of the user's.
  double time_share = 0;
};

std::vector<LoopSummary> loop_summaries(const Profile& profile);

}  // namespace refprof
