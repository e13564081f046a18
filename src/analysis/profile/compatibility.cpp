#include "analysis/profile/compatibility.h"

#include <algorithm>

#include "base/error.h"

namespace refprof {

namespace {

bool has_identity(const std::vector<Module>& modules, const Module& module) {
  return std::ranges::count(modules, module.identity, &Module::identity) > 0;
}

std::optional<std::string> option_difference(const AnalysisOptions& a, const AnalysisOptions& b) {
  if (a.streams.engine != b.streams.engine) {
    return fmt::format("--engine differs ({} and {})", name_of(a.streams.engine),
                       name_of(b.streams.engine));
  }
  if (a.streams.min_length != b.streams.min_length) {
    return fmt::format("--min-length differs ({} and {})", a.streams.min_length,
                       b.streams.min_length);
  }
  if (a.streams.max_length != b.streams.max_length) {
    return fmt::format("--max-length differs ({} and {})", a.streams.max_length,
                       b.streams.max_length);
  }
  if (a.references.granularity != b.references.granularity) {
    return fmt::format("--granularity differs ({} and {})", name_of(a.references.granularity),
                       name_of(b.references.granularity));
  }
  if (a.references.keep_stack != b.references.keep_stack) return "only one has --keep-stack";
  return std::nullopt;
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
    // Whatever fits that one fits this one too.
    if (earlier.modules == profile.catalog.modules) return;
  }
  earlier_.push_back(
      {name, plain, profile.options, plain ? std::vector<Module>() : profile.catalog.modules});
}

void require_comparable(std::span<const NamedProfile> profiles) {
  ComparableProfiles checked;
  for (const NamedProfile& profile : profiles) checked.add(profile);
}

}  // namespace refprof
