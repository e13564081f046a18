// Finds the first difference between the builds or options of two runs, and puts it into words.
#include "analysis/profile/compatibility.h"

#include <algorithm>

#include "base/error.h"
#include "base/numbers.h"
#include "program/objects/user_frame.h"

namespace refprof {

namespace {

bool has_identity(const std::vector<Module>& modules, const Module& module) {
  return std::ranges::count(modules, module.identity, &Module::identity) > 0;
}

/// A library's releases differ in what follows its ".so".
std::string stem_of(const Module& module) {
  const std::string name = module.file_name();
  return name.substr(0, name.find(".so."));
}

/// Whether `other` has another build of this module, which `own` lacks.
bool has_further_build(const std::vector<Module>& other, const std::vector<Module>& own,
                       const Module& module) {
  return std::ranges::any_of(other, [&](const Module& it) {
    return it.identity != module.identity && stem_of(it) == stem_of(module) &&
           !has_identity(own, it);
  });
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

bool are_other_builds(const std::vector<Module>& first, const std::vector<Module>& second) {
  const auto replaces_any = [](const std::vector<Module>& other, const std::vector<Module>& own) {
    return std::ranges::any_of(own,
                               [&](const Module& it) { return has_further_build(other, own, it); });
  };
  return program_of(first).identity != program_of(second).identity || replaces_any(first, second) ||
         replaces_any(second, first);
}

bool lacks_or_replaces(const std::vector<Module>& other, const std::vector<Module>& own,
                       const Module& module) {
  const bool is_other_program =
      module == program_of(own) && module.identity != program_of(other).identity;
  return is_other_program || !has_identity(other, module) || has_further_build(other, own, module);
}

bool is_one_program(const Catalog& earlier, const Profile& added,
                    const CatalogUnion::Mapping& mapping) {
  constexpr double kLeastMatchedShare = 0.05;
  // The start-up code that all programs have makes fewer.
  constexpr double kLeastMatchedReferences = 100;
  const Module program = program_of(added.catalog.modules);
  const Module earlier_program = program_of(earlier.modules);
  if (program.file_name() == earlier_program.file_name() ||
      program.identity == earlier_program.identity)
    return true;
  const auto source_of = [](const Catalog& catalog, PcId pc, const Module& module) {
    const Instruction& it = catalog.instructions[pc];
    const bool counts = catalog.modules[it.pc.module] == module && is_own_code(catalog, pc);
    return !counts ? std::nullopt
                   : std::optional(it.frames.empty() ? std::string_view()
                                                     : std::string_view(it.frames.back().file));
  };
  absl::flat_hash_set<std::string_view> sources;
  for (const PcId pc : ids_below<PcId>(mapping.known_pcs))
    sources.insert(source_of(earlier, pc, earlier_program).value_or(""));
  sources.erase("");
  double all = 0;
  double matched = 0;
  for (const PcId pc : ids_below<PcId>(mapping.pcs.size())) {
    const std::optional<std::string_view> source = source_of(added.catalog, pc, program);
    if (!source) continue;
    if (sources.contains(*source)) return true;
    all += added.references_by_pc[pc];
    const CodeMark& mark = added.catalog.instructions[pc].mark;
    const bool is_stub = mark.function_start == added.catalog.instructions[pc].pc.offset;
    if (!is_stub && mapping.pcs[pc] < mapping.known_pcs &&
        earlier.instructions[mapping.pcs[pc]].mark.shape == mark.shape)
      matched += added.references_by_pc[pc];
  }
  return matched >= std::max(kLeastMatchedReferences, kLeastMatchedShare * all);
}

double matched_percent(const std::string& earlier_name, const Catalog& earlier,
                       const std::string& name, const Profile& added,
                       const CatalogUnion::Mapping& mapping) {
  if (!is_one_program(earlier, added, mapping)) {
    fail("{} and {} are not builds of one program: {} and {} have next to no code in common",
         earlier_name, name, program_of(earlier.modules).path,
         program_of(added.catalog.modules).path);
  }
  double all = 0;
  double matched = 0;
  for (size_t pc = 0; pc < mapping.pcs.size(); ++pc) {
    all += added.references_by_pc[pc];
    matched += mapping.pcs[pc] < mapping.known_pcs ? added.references_by_pc[pc] : 0;
  }
  return 100 * ratio(matched, all);
}

std::optional<std::string> ComparableProfiles::cuts_difference(const Traits& one,
                                                               const Traits& other) {
  if (one.cuts.version < other.cuts.version) {
    return fmt::format("the streams of {} were cut by an earlier release's rule; {}", one.name,
                       kUpgradeStep);
  }
  if (one.cuts.version != other.cuts.version) return std::nullopt;
  if (one.cuts.version == 0 && build_difference(one.modules, other.modules)) {
    return fmt::format(
        "{} and {} are of two builds, and an earlier release cut the streams of each build "
        "differently; for each, {}",
        one.name, other.name, kUpgradeStep);
  }
  for (const Module& module : other.modules) {
    if (std::ranges::count(one.cuts.unread_modules, module.identity) > 0 &&
        std::ranges::count(other.cuts.unread_modules, module.identity) == 0) {
      return fmt::format(
          "the streams of {} were cut without the code of {}; put that build back, and analyze the "
          "trace again",
          one.name, module.path);
    }
  }
  return std::nullopt;
}

std::optional<std::string> ComparableProfiles::add_if_cut_otherwise(const NamedProfile& added) {
  const auto& [name, profile] = added;
  Traits own{name, profile.catalog.has_plain_events(), profile.options, profile.catalog.modules,
             profile.cuts};
  for (const Traits& earlier : earlier_) {
    if (own.has_plain_events != earlier.has_plain_events) {
      fail("{} and {} are not comparable: one has signatures, and one plain events", earlier.name,
           name);
    }
    if (own.has_plain_events) return std::nullopt;
    if (const auto difference = option_difference(earlier.options, own.options)) {
      fail("{} and {} are not comparable: {}; record both with the same options", earlier.name,
           name, *difference);
    }
    if (auto difference = cuts_difference(earlier, own)) return difference;
    if (auto difference = cuts_difference(own, earlier)) return difference;
    // Any later profile that fits the earlier one fits this one too, so it need not be kept.
    if (earlier.modules == own.modules) return std::nullopt;
  }
  earlier_.push_back(std::move(own));
  return std::nullopt;
}

void ComparableProfiles::add(const NamedProfile& added) {
  if (const auto difference = add_if_cut_otherwise(added)) {
    fail("{} and {} are not comparable: {}", earlier_.front().name, added.name, *difference);
  }
}

void require_comparable(std::span<const NamedProfile> profiles) {
  ComparableProfiles checked;
  for (const NamedProfile& profile : profiles) checked.add(profile);
}

}  // namespace refprof
