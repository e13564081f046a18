// Checks that profiles can be compared or merged: they need one build and the same options.
#pragma once

#include <optional>
#include <span>
#include <string>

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

/// Fails unless the two runs are of one build.
void require_one_build(const std::string& first_name, const std::vector<Module>& first,
                       const std::string& second_name, const std::vector<Module>& second);

/// Checks profiles one by one, and keeps only what the later ones are checked against.
class ComparableProfiles {
 public:
  /// Fails, saying what differs, unless the profile has the same engine, lengths, granularity and
  /// build as all earlier ones.
  void add(const NamedProfile& added);

 private:
  struct Traits {
    std::string name;
    bool has_plain_events;
    AnalysisOptions options;
    std::vector<Module> modules;
  };

  std::vector<Traits> earlier_;
};

void require_comparable(std::span<const NamedProfile> profiles);

}  // namespace refprof
