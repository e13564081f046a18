// Tells whether runs are of one build or one program, and whether their profiles can be compared.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "analysis/profile/catalog_union.h"
#include "analysis/profile/profile.h"

namespace refprof {

/// A profile and what to call it in messages.
struct NamedProfile {
  std::string name;
  Profile profile;
};

/// Says which file differs, if the two runs are not of one build of one program.
std::optional<std::string> build_difference(const std::vector<Module>& first,
                                            const std::vector<Module>& second);
/// Like `build_difference`, and also true if one side is a merge that has a further build.
bool are_other_builds(const std::vector<Module>& first, const std::vector<Module>& second);
/// Whether `other` lacks this module of `own`, or has a further build of it.
bool lacks_or_replaces(const std::vector<Module>& other, const std::vector<Module>& own,
                       const Module& module);

/// Fails unless the two runs are of one build.
void require_one_build(const std::string& first_name, const std::vector<Module>& first,
                       const std::string& second_name, const std::vector<Module>& second);

/// `earlier` is a union's catalog, which `mapping` has just added the profile to. They are of one
/// program if that has one name, a source file in common, or some of its own code matched.
bool is_one_program(const Catalog& earlier, const Profile& added,
                    const CatalogUnion::Mapping& mapping);
/// The percentage of the profile's references whose instructions `earlier` had. Fails unless
/// `is_one_program`.
double matched_percent(const std::string& earlier_name, const Catalog& earlier,
                       const std::string& name, const Profile& added,
                       const CatalogUnion::Mapping& mapping);

/// What to do about a profile of version 1.
inline constexpr const char* kUpgradeStep =
    "record it again, or run `refprof analyze` on its trace";

/// Checks profiles one by one, and keeps only what the later ones are checked against.
class ComparableProfiles {
 public:
  /// Fails, saying what differs, unless the profile has the same engine, lengths and granularity
  /// as all earlier ones. Returns why its signatures cannot be compared with theirs, if it was cut
  /// by another rule.
  std::optional<std::string> add_if_cut_otherwise(const NamedProfile& added);
  /// Fails in that case too.
  void add(const NamedProfile& added);

 private:
  struct Traits {
    std::string name;
    bool has_plain_events;
    AnalysisOptions options;
    std::vector<Module> modules;
    Cuts cuts;
  };

  static std::optional<std::string> cuts_difference(const Traits& one, const Traits& other);

  std::vector<Traits> earlier_;
};

void require_comparable(std::span<const NamedProfile> profiles);

}  // namespace refprof
