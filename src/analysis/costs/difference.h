// What changed in cost between two profiles, which may be of different builds.
#pragma once

#include "analysis/costs/cost_rows.h"

namespace refprof {

/// Indices into the arrays that have an item for each profile.
enum Version : uint8_t { kOld, kNew };

/// A row in the old and in the new profile. A row that is new or gone has only one of them.
struct RowChange {
  std::array<std::optional<CostRow>, 2> rows;

  Cost cost(Version version) const { return rows[version] ? rows[version]->cost : Cost(); }
  /// The profile that names it.
  Version latest() const { return rows[kNew] ? kNew : kOld; }
};

struct Difference {
  /// The costs of a sampled profile are scaled up to its whole run.
  std::array<Cost, 2> totals;
  /// If not, only the references are known, and only by function.
  bool has_costs = false;
  /// By RowKind. The largest change of stall comes first, and the rows add up to the totals.
  std::array<std::vector<RowChange>, 4> changes;
  /// If the builds differ: the percentage of each profile's references whose instructions the other
  /// has too.
  std::optional<std::array<double, 2>> matched_code;
  bool is_one_program = true;

  const std::vector<RowChange>& by(RowKind kind) const {
    return changes[static_cast<size_t>(kind)];
  }
};

Difference difference_of(const Profile& old_profile, const Profile& new_profile);

}  // namespace refprof
