// Compares two profiles: how well the train's signatures predict the test's, and which differ.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "analysis/profile/compatibility.h"
#include "analysis/profile/metrics.h"

namespace refprof {

/// What counts as one event when two profiles are compared.
enum class Match : uint8_t {
  /// A signature.
  exact,
  /// A signature's set of distinct PCs.
  set,
  /// A signature that both profiles have, or the set of one that they do not share.
  hybrid
};

std::string_view name_of(Match match);

/// What became of a signature between the train and the test profile.
enum class Fate : uint8_t {
  matched,
  /// Only one profile has it, but the other has its instructions in another order.
  reordered,
  /// Only the train has it.
  lost,
  /// Only the test has it.
  added
};
inline constexpr std::array kFates{Fate::matched, Fate::reordered, Fate::lost, Fate::added};

std::string_view name_of(Fate fate);

struct ComparedSignature {
  std::vector<PcId> pcs;
  /// In percent of each profile's hot heat.
  EventWeights share;
  /// The other profile has these PCs in some order, though maybe not in this one.
  bool set_is_shared = false;

  Fate fate() const;
};

struct FateGroup {
  /// Sorted by the larger of their two shares.
  std::vector<const ComparedSignature*> signatures;
  EventWeights share;
};

/// The gap between an overlap and 100, split by its cause.
struct LostOverlap {
  /// The part that the instruction overlap lacks too: code ran in other proportions.
  double proportions = 0;
  double order = 0;
};

struct Comparison {
  Metrics exact, set, hybrid;
  /// The metrics of the plain reference counts per PC.
  Metrics instruction;
  /// If the builds differ: the percentages of each profile's references whose instructions the
  /// other has too.
  std::optional<EventWeights> matched_code;
  /// If it is set, the profiles were cut by different rules, so only `instruction` means anything.
  std::optional<std::string> why_cut_otherwise;
  Catalog catalog;
  /// The test's signatures, hottest first, then those that only the train has.
  std::vector<ComparedSignature> signatures;

  FateGroup group(Fate fate) const;
  LostOverlap lost(Match match) const;
  const Metrics& under(Match match) const {
    return match == Match::exact ? exact : match == Match::set ? set : hybrid;
  }
};

/// Fails if they are of different programs.
Comparison compare(const Profile& test, const Profile& train,
                   const std::string& test_name = "the test profile",
                   const std::string& train_name = "the train profile");

}  // namespace refprof
