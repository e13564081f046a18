// Pairs the rows of two profiles: data by its name, and code also by its matched instructions, or
// failing that by the data that it uses.
#include "analysis/costs/difference.h"

#include <cmath>
#include <numeric>

#include "analysis/profile/compatibility.h"
#include "analysis/profile/pairing.h"
#include "base/numbers.h"
#include "program/symbols/readable_name.h"

namespace refprof {

namespace {

/// Two rows are one if their matched instructions make this share of the references of either.
constexpr double kLeastMatchedShare = 0.25;
/// A row that is left over joins the row that this share of its references has moved into.
constexpr double kLeastMovedShare = 0.6;
/// Two loops of a function that match in no instruction are one if their data is alike this far.
constexpr double kLeastCommonData = 0.5;
/// So many of the costliest loops are tried for that.
constexpr size_t kLoopsMatchedByData = 200;

struct ProfileSide {
  const Profile& profile;
  std::vector<UseCost> uses;
  CatalogUnion::Mapping mapping;

  OriginId common_origin(OriginId origin) const {
    return origin == kUnknownOrigin ? origin : mapping.origins[origin];
  }
};

/// An instruction that both profiles have, by its id in each.
using PcPair = std::array<PcId, 2>;

std::vector<UseCost> whole_run_costs(const Profile& profile, bool keeps_costs) {
  double unsampled = 0;
  for (const Run& run : profile.runs) unsampled += static_cast<double>(run.unsampled_accesses);
  std::vector<UseCost> uses = use_costs_of(profile);
  for (UseCost& use : uses) {
    Cost own = std::exchange(use.cost, {});
    if (!keeps_costs) own = {.references = own.references, .hot_references = own.hot_references};
    use.cost.add(own, 1 + ratio(unsampled, profile.references()));
  }
  return uses;
}

std::vector<PcPair> common_instructions(const std::array<ProfileSide, 2>& sides) {
  std::vector<std::optional<PcId>> new_of_id(sides[kOld].mapping.known_pcs);
  for (const PcId pc : ids_below<PcId>(sides[kNew].mapping.pcs.size()))
    new_of_id[sides[kNew].mapping.pcs[pc]] = pc;
  std::vector<PcPair> pairs;
  for (const PcId pc : ids_below<PcId>(sides[kOld].mapping.pcs.size())) {
    const PcId id = sides[kOld].mapping.pcs[pc];
    if (id < new_of_id.size() && new_of_id[id]) pairs.push_back({pc, new_of_id[id].value_or(pc)});
  }
  return pairs;
}

class RowMatcher {
 public:
  RowMatcher(const std::array<ProfileSide, 2>& sides, std::span<const PcPair> common, RowKind kind)
      : sides_(sides),
        rows_{cost_rows(sides[kOld].profile, sides[kOld].uses, kind),
              cost_rows(sides[kNew].profile, sides[kNew].uses, kind)},
        pairing_(rows_[kOld].rows.size(), rows_[kNew].rows.size()) {
    if (kind == RowKind::origin) {
      by_key([&](size_t side, const CostRow& it) {
        return std::optional(sides[side].common_origin(it.origin));
      });
    } else if (kind == RowKind::field) {
      by_key([](size_t /*side*/, const CostRow& it) { return std::optional(it.field); });
    } else {
      pair_code(common);
    }
  }

  std::vector<RowChange> changes() const {
    std::vector<RowChange> changes;
    std::array<std::vector<size_t>, 2> change_of;
    for (const Version side : {kOld, kNew}) {
      for (size_t row = 0; row < rows_[side].rows.size(); ++row) {
        const std::optional<size_t>& partner = pairing_.partner(side, row);
        const bool joins = side == kNew && partner;
        change_of[side].push_back(joins ? change_of[kOld][*partner] : changes.size());
        (joins ? changes[change_of[side].back()] : changes.emplace_back()).rows[side] =
            rows_[side].rows[row];
      }
    }
    // Such a row was inlined into the other, or is another copy of it.
    for (const auto& [rows, references] : matched_) {
      const std::array<size_t, 2> both{rows.first, rows.second};
      for (const Version side : {kOld, kNew}) {
        std::optional<CostRow>& own = changes[change_of[side][both[side]]].rows[side];
        std::optional<CostRow>& home = changes[change_of[1 - side][both[1 - side]]].rows[side];
        if (!pairing_.partner(side, both[side]) && own && home &&
            references[side] >= kLeastMovedShare * own->cost.references) {
          home->cost.add(own->cost);
          own.reset();
        }
      }
    }
    std::erase_if(changes, [](const RowChange& it) {
      return it.cost(kOld) == Cost() && it.cost(kNew) == Cost();
    });
    std::ranges::stable_sort(changes, std::greater(), [](const RowChange& it) {
      const Cost before = it.cost(kOld);
      const Cost after = it.cost(kNew);
      return std::pair(std::abs(after.stall_ns - before.stall_ns),
                       std::abs(after.references - before.references));
    });
    return changes;
  }

 private:
  void by_key(auto key_of) {
    pairing_.pair_by(Pairing::Groups::single,
                     [&](size_t side, size_t row) { return key_of(side, rows_[side].rows[row]); });
  }

  void count_matched_references(std::span<const PcPair> common) {
    std::array<std::vector<double>, 2> references;
    for (const Version side : {kOld, kNew}) {
      references[side].resize(sides_[side].mapping.pcs.size());
      for (const UseCost& use : sides_[side].uses) references[side][use.pc] += use.cost.references;
    }
    for (const PcPair& pcs : common) {
      const std::optional<size_t>& old_row = rows_[kOld].of_instruction[pcs[kOld]];
      const std::optional<size_t>& new_row = rows_[kNew].of_instruction[pcs[kNew]];
      if (!old_row || !new_row) continue;
      for (const Version side : {kOld, kNew})
        matched_[{*old_row, *new_row}][side] += references[side][pcs[side]];
    }
  }

  void pair_code(std::span<const PcPair> common) {
    count_matched_references(common);
    // A name alone is enough for a function. A loop's line may be another's after an edit above it.
    by_key([](size_t /*side*/, const CostRow& it) {
      return key_if(!it.is_loop && !it.place.function.empty(), it.place.function,
                    it.place.file_name());
    });
    Pairing::Votes votes;
    Pairing::Votes votes_across_kinds;
    for (const auto& [rows, references] : matched_) {
      const CostRow& before = rows_[kOld].rows[rows.first];
      const CostRow& after = rows_[kNew].rows[rows.second];
      if (references[kOld] >= kLeastMatchedShare * before.cost.references ||
          references[kNew] >= kLeastMatchedShare * after.cost.references) {
        (before.is_loop == after.is_loop ? votes : votes_across_kinds)[rows] =
            references[kOld] + references[kNew];
      }
    }
    pairing_.pair_by(votes);
    by_key([](size_t /*side*/, const CostRow& it) {
      return key_if(!it.place.function.empty(), it.place.function, it.is_loop,
                    it.is_loop ? it.place.line : 0);
    });
    by_key([](size_t /*side*/, const CostRow& it) {
      return key_if(!it.place.file.empty(), without_template_arguments(it.place.function),
                    it.place.file_name(), it.is_loop, it.is_loop ? it.place.line : 0);
    });
    pairing_.pair_by(votes_of_data());
    pairing_.pair_by(votes_across_kinds);
  }

  /// The share of the row's references that goes to each origin.
  std::map<OriginId, double> data_of(Version side, const CostRow& row) const {
    std::map<OriginId, double> shares;
    for (const uint32_t index : row.uses) {
      const UseCost& use = sides_[side].uses[index];
      if (use.origin != kUnknownOrigin)
        shares[sides_[side].common_origin(use.origin)] +=
            ratio(use.cost.references, row.cost.references);
    }
    return shares;
  }

  Pairing::Votes votes_of_data() const {
    Pairing::Votes votes;
    const auto count = [&](Version side) {
      return std::min(kLoopsMatchedByData, rows_[side].rows.size());
    };
    for (size_t old_row = 0; old_row < count(kOld); ++old_row) {
      const CostRow& before = rows_[kOld].rows[old_row];
      if (pairing_.partner(kOld, old_row) || !before.is_loop || before.place.function.empty())
        continue;
      std::map<OriginId, double> data = data_of(kOld, before);
      for (size_t new_row = 0; new_row < count(kNew); ++new_row) {
        const CostRow& after = rows_[kNew].rows[new_row];
        if (!after.is_loop || after.place.function != before.place.function) continue;
        double common = 0;
        for (const auto& [origin, share] : data_of(kNew, after))
          common += std::min(share, data[origin]);
        if (common >= kLeastCommonData)
          votes[{old_row, new_row}] =
              common * std::min(before.cost.references, after.cost.references);
      }
    }
    return votes;
  }

  const std::array<ProfileSide, 2>& sides_;
  std::array<CostRows, 2> rows_;
  Pairing pairing_;
  /// For an old and a new row, the references that their common instructions make in each.
  std::map<std::pair<size_t, size_t>, std::array<double, 2>> matched_;
};

}  // namespace

Difference difference_of(const Profile& old_profile, const Profile& new_profile) {
  Difference difference{.has_costs =
                            old_profile.machine != 0 && old_profile.machine == new_profile.machine};
  std::array<ProfileSide, 2> sides{ProfileSide{old_profile}, ProfileSide{new_profile}};
  CatalogUnion catalogs;
  for (const Version version : {kNew, kOld}) {
    ProfileSide& side = sides[version];
    side.uses = whole_run_costs(side.profile, difference.has_costs);
    side.mapping = catalogs.add(side.profile.catalog, side.profile.references_by_pc);
    difference.totals[version] = total_of(side.uses);
  }
  const std::vector<PcPair> common = common_instructions(sides);
  if (sides[kOld].mapping.is_other_build) {
    difference.is_one_program =
        is_one_program(catalogs.catalog(), old_profile, sides[kOld].mapping);
    std::array<double, 2>& matched = difference.matched_code.emplace();
    for (const Version side : {kOld, kNew}) {
      const std::vector<double>& references = sides[side].profile.references_by_pc;
      for (const PcPair& pcs : common) matched[side] += references[pcs[side]];
      matched[side] = 100 * ratio(matched[side], std::reduce(references.begin(), references.end()));
    }
  }
  for (const RowKind kind : {RowKind::loop, RowKind::function, RowKind::origin, RowKind::field}) {
    if (difference.has_costs || kind == RowKind::function)
      difference.changes[static_cast<size_t>(kind)] = RowMatcher(sides, common, kind).changes();
  }
  return difference;
}

}  // namespace refprof
