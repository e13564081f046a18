// Demangles the linkage name if there is one, and else joins the names of the enclosing DIEs.
#include "program/symbols/die_names.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "program/symbols/readable_name.h"

namespace refprof {
namespace {

/// Bounds the references followed, which in a damaged file may form a cycle.
constexpr int kMaxReferenceHops = 16;

Die follow_references(Die die, unsigned attribute) {
  for (int hop = 0; hop < kMaxReferenceHops && die.has(attribute) && die.follow(attribute); ++hop) {
    die = die.follow(attribute);
  }
  return die;
}

bool is_in_c_unit(Die die) {
  const uint64_t language = die.unit().number(DW_AT_language).value_or(0);
  return language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11;
}

}  // namespace

const std::string& DieNames::name_of(Die die) {
  const Die origin = follow_references(die, DW_AT_abstract_origin);
  const auto [entry, is_new] = names_.try_emplace(origin.id());
  std::string& name = entry->second;
  if (is_new) name = compose_name(origin);
  return name;
}

std::string DieNames::compose_name(Die die) {
  std::string_view mangled = die.text(DW_AT_linkage_name);
  if (mangled.empty()) mangled = die.text(DW_AT_MIPS_linkage_name);
  if (const auto name = demangle(mangled.data())) return shorten_name(*name);
  // gcc gives no linkage name to what has internal linkage.
  if (die.name().empty()) return {};
  std::string name = readable_symbol(die.name());
  if (is_in_c_unit(die)) return name;
  const Die declaration = follow_references(die, DW_AT_specification);
  return scope_prefix(declaration, name.starts_with("operator()")) + name;
}

std::string DieNames::scope_prefix(Die declaration, bool is_call_operator) {
  std::string lambda;
  for (Die scope = parent_of(declaration); scope; scope = parent_of(scope)) {
    if (const std::string& name = name_of(scope); !name.empty()) {
      return absl::StrCat(name, "::", lambda);
    }
    // A lambda is a class without a name.
    if (is_call_operator && scope.tag() != DW_TAG_namespace) lambda = "{lambda}::";
  }
  return lambda;
}

// DIEs have no link to their parent, so this descends from the root, each time into the last child
// that does not start after the DIE.
Die DieNames::parent_of(Die die) {
  for (Die parent, scope = die.unit();; parent = scope) {
    const auto [entry, is_new] = children_.try_emplace(scope.id());
    if (is_new) entry->second = scope.children();
    const auto after = std::ranges::upper_bound(entry->second, die.id(), {}, &Die::id);
    if (after == entry->second.begin()) return {};
    scope = *std::prev(after);
    if (scope.id() == die.id()) return parent;
  }
}

}  // namespace refprof
