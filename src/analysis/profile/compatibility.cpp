// Finds the first difference between the builds or options of two runs, and puts it into words.
#include "analysis/profile/compatibility.h"

#include <algorithm>

#include "base/error.h"

namespace refprof {

namespace {

bool has_identity(const std::vector<Module>& modules, const Module& module) {
  return std::ranges::count(modules, module.identity, &Module::identity) > 0;
}

std::optional<std::string> option_difference(const AnalysisOptions& a, const AnalysisOptions& b) {
  std::optional<std::string> first;
  const auto check = [&](const char* flag, const auto& one, const auto& other) {
    if (!first && one != other) first = fmt::format("--{} differs ({} and {})", flag, one, other);
  };
  check("engine", name_of(a.streams.engine), name_of(b.streams.engine));
  check("min-length", a.streams.min_length, b.streams.min_length);
  check("max-length", a.streams.max_length, b.streams.max_length);
  check("granularity", name_of(a.references.granularity), name_of(b.references.granularity));
  if (first || a.references.keep_stack == b.references.keep_stack) return first;
  return "only one has --keep-stack";
}

}  // namespace

std::optional<std::string> build_difference(const std::vector<Module>& first,
                                            const std::vector<Module>& second) {
  for (const Module& module : first) {
    if (has_identity(second, module)) continue;
    for (const Module& other : second) {
      if (other.file_name() == module.file_name() && !has_identity(first, other)) {
        return fmt::format("the build of {} differs ({:.12} and {:.12})", module.file_name(),
                           module.identity, other.identity);
      }
    }
  }
  if (program_of(first).identity == program_of(second).identity) return std::nullopt;
  return fmt::format("the build differs: one is of {} and one of {}", program_of(first).path,
                     program_of(second).path);
}

void require_one_build(const std::string& first_name, const std::vector<Module>& first,
                       const std::string& second_name, const std::vector<Module>& second) {
  if (const auto difference = build_difference(first, second)) {
    fail("{} and {} are not of one program: {}", first_name, second_name, *difference);
  }
}

void ComparableProfiles::add(const NamedProfile& added) {
  const auto& [name, profile] = added;
  const bool plain = profile.catalog.has_plain_events();
  for (const Traits& earlier : earlier_) {
    if (plain != earlier.has_plain_events) {
      fail("{} and {} are not comparable: one has signatures, and one plain events", earlier.name,
           name);
    }
    if (plain) return;
    auto difference = option_difference(earlier.options, profile.options);
    if (!difference) difference = build_difference(earlier.modules, profile.catalog.modules);
    if (difference) {
      fail("{} and {} are not comparable: {}; record both with one build and the same options",
           earlier.name, name, *difference);
    }
    // Any later profile that fits the earlier one fits this one too, so it need not be kept.
    if (earlier.modules == profile.catalog.modules) return;
  }
  earlier_.push_back({name, plain, profile.options, profile.catalog.modules});
}

void require_comparable(std::span<const NamedProfile> profiles) {
  ComparableProfiles checked;
  for (const NamedProfile& profile : profiles) checked.add(profile);
}

}  // namespace refprof
