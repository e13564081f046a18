// Gathers the sightings for a site and has them judged; globals and named types are looked up.
#include "program/types/type_finder.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "base/error.h"
#include "program/types/address_tracer.h"
#include "program/types/allocating_frames.h"
#include "program/types/flatten.h"
#include "program/types/missing_info.h"
#include "program/types/rust.h"
#include "program/types/sighting.h"
#include "program/types/spelling.h"
#include "program/types/type_system.h"

namespace refprof {
namespace {

/// The definitions that have the name in full or, failing that, in some scope.
std::vector<Die> definitions_named(TypeSystem& types, std::string wanted) {
  const bool is_rooted = wanted.starts_with("::");
  if (is_rooted) wanted.erase(0, 2);
  const std::string stem = wanted.substr(0, wanted.find('<'));
  const std::string last_word = stem.substr(stem.rfind(':') + 1);
  // Fortran ignores case, and its types are known here without their modules.
  const std::string lower_case = absl::AsciiStrToLower(last_word);
  std::vector<Die> exact;
  std::vector<Die> scoped;
  for (DebugModule* module : types.own_modules()) {
    for (const auto& [name, dies] : module->definitions()) {
      if (name.find(last_word) == std::string::npos && name != lower_case) continue;
      const Language language = types.language_of(dies.front());
      const std::string comparable = comparable_name(name);
      const bool is_other_spelling =
          (language == Language::fortran && name == lower_case) ||
          (language == Language::rust && comparable_name(rust::short_name(name)) == wanted);
      if (comparable == wanted || is_other_spelling) {
        exact.insert(exact.end(), dies.begin(), dies.end());
      } else if (!is_rooted && comparable.ends_with("::" + wanted)) {
        scoped.insert(scoped.end(), dies.begin(), dies.end());
      }
    }
  }
  return exact.empty() ? scoped : exact;
}

/// Like TypeSystem::element_of, but also looks through std::array.
Die innermost_element(TypeSystem& types, Die type) {
  type = types.element_of(type);
  for (int depth = 0; depth < kDeepestType; ++depth) {
    const Die inner = template_argument(type);
    if (!inner || !types.scoped_name(type).starts_with("std::array<")) break;
    type = types.element_of(inner);
  }
  return type;
}

/// Why the first of the declarations at one address may not describe all of a variable's bytes.
std::string doubt_of_fortran_global(TypeSystem& types, std::span<const Die> declarations,
                                    uint64_t size_bytes) {
  const Die type = declarations.front().type();
  if (const std::string flaw = flaw_of(types, type); !flaw.empty()) {
    return fmt::format("{} {}", title_of(types, type), flaw);
  }
  const uint64_t declared_bytes = types.size_of(type);
  const auto differs = [&](const Die& other) {
    return !types.same(types.element_of(other.type()), types.element_of(type)) ||
           types.size_of(other.type()) != declared_bytes;
  };
  if (std::ranges::any_of(declarations, differs)) {
    return "a common block or an equivalence gives this memory several types";
  }
  // The padding before the next variable of a common block counts as its own.
  constexpr uint64_t kMostPadding = 15;
  if (size_bytes <= declared_bytes + kMostPadding) return {};
  return fmt::format("`{}` covers only {} of its {} bytes", declarations.front().name(),
                     declared_bytes, size_bytes);
}

}  // namespace

TypeFinder::TypeFinder(const Catalog& catalog) : types_(std::make_unique<TypeSystem>(catalog)) {}

TypeFinder::~TypeFinder() = default;

FoundType TypeFinder::of_heap(const HeapEvidence& evidence) {
  TypeSystem& types = *types_;
  HeapEvidence own = evidence;
  std::erase_if(own.uses,
                [&](const OffsetUse& use) { return types.is_runtime(types.pc(use.pc).module); });

  if (allocates_hash_table(types, own.calls)) {
    return {.basis =
                "they are tables of a HashMap or HashSet, which hold entries and control bytes"};
  }
  std::vector<Sighting> sightings = sight_at_allocation(types, own.calls);
  std::ranges::move(sight_at_accesses(types, own.uses), std::back_inserter(sightings));
  const bool is_unseen = sightings.empty();
  const bool lacks_definition = std::ranges::any_of(
      sightings, [](const Sighting& sighting) { return is_only_declared(sighting.type); });
  FoundType found = judge(types, own, std::move(sightings));
  if (found.layout) return found;

  std::string cause = problem_with_code(types, own);
  if (cause.empty() && lacks_definition) cause = problem_with_definitions(types);
  if (cause.empty()) cause = lack_at_allocation(types, own.calls);
  if (!cause.empty()) found.basis = is_unseen ? cause : fmt::format("{}; {}", cause, found.basis);
  return found;
}

FoundType TypeFinder::of_global(const Pc& variable, uint64_t size_bytes) {
  TypeSystem& types = *types_;
  DebugModule* module = types.module(variable.module);
  if (!module) return {.basis = why_module_lacks_info(types, variable.module)};
  const std::vector<Die> declarations = module->variables_at(variable.offset);
  if (declarations.empty() || !declarations.front().type()) {
    const std::string problem = types.problem_of(variable.module);
    return {.basis = problem.empty() ? "the debug info does not describe this variable" : problem};
  }
  const Die die = declarations.front();
  const Die type = innermost_element(types, die.type());
  if (types.language_of(die) == Language::fortran) {
    std::string doubt = doubt_of_fortran_global(types, declarations, size_bytes);
    if (!doubt.empty()) return {.basis = std::move(doubt)};
  }
  if (const std::string flaw = flaw_of(types, type); !flaw.empty()) {
    return {.basis = fmt::format("{} {}", title_of(types, type), flaw)};
  }
  return {flatten(types, type).layout, fmt::format("from the declaration of `{}`", die.name()),
          types.size_of(die.type()) != types.size_of(type)};
}

TypeLayout TypeFinder::named(const std::string& name) {
  TypeSystem& types = *types_;
  std::vector<TypeLayout> layouts;
  std::vector<std::string> descriptions;
  for (const Die& definition : definitions_named(types, comparable_name(name))) {
    const Die type = types.element_of(definition);
    if (is_only_declared(type) || !type) continue;
    if (const std::string flaw = flaw_of(types, type); !flaw.empty()) {
      fail("cannot use the type '{}', as it {}", name, flaw);
    }
    TypeLayout layout = flatten(types, type).layout;
    if (std::ranges::find(layouts, layout) != layouts.end()) continue;
    descriptions.push_back(fmt::format("{} ({} bytes)", layout.name, layout.size_bytes));
    layouts.push_back(std::move(layout));
  }
  if (layouts.size() == 1) return layouts.front();
  if (layouts.size() > 1) {
    std::ranges::sort(descriptions);
    fail("several types are called '{}': {}", name, absl::StrJoin(descriptions, ", "));
  }
  if (const std::string problem = problem_with_definitions(types); !problem.empty()) {
    fail("cannot look up the type '{}': {}", name, problem);
  }
  if (types.own_modules().empty()) {
    fail("cannot look up the type '{}': the program has no debug info; build it with -g", name);
  }
  fail("the program's debug info defines no type '{}'", name);
}

}  // namespace refprof
