#include "program/symbols/die_names.h"

#include <absl/strings/str_cat.h>
#include <dwarf.h>

#include <algorithm>

#include "program/symbols/debug_info.h"
#include "program/symbols/readable_name.h"

namespace refprof {
namespace {

/// Bounds the references followed, which in a damaged file may form a cycle.
constexpr int kMaxReferenceHops = 16;

Dwarf_Die follow_references(Dwarf_Die die, unsigned attribute_name) {
  Dwarf_Attribute attribute;
  Dwarf_Die target;
  for (int hop = 0; hop < kMaxReferenceHops; ++hop) {
    if (!dwarf_formref_die(dwarf_attr(&die, attribute_name, &attribute), &target)) break;
    die = target;
  }
  return die;
}

std::optional<std::string> demangled_linkage_name(Dwarf_Die die) {
  Dwarf_Attribute attribute;
  for (const unsigned name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name}) {
    if (const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute))) {
      return demangle(text);
    }
  }
  return std::nullopt;
}

bool is_in_c_unit(Dwarf_Die die) {
  Dwarf_Die unit;
  const int language = dwarf_srclang(dwarf_diecu(&die, &unit, nullptr, nullptr));
  return language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11;
}

}  // namespace

const std::string& DieNames::name_of(Dwarf_Die die) {
  const Dwarf_Die origin = follow_references(die, DW_AT_abstract_origin);
  const auto [entry, is_new] = names_.try_emplace(origin.addr);
  std::string& name = entry->second;
  if (is_new) name = compose_name(origin);
  return name;
}

std::string DieNames::compose_name(Dwarf_Die die) {
  if (const auto name = demangled_linkage_name(die)) return shorten_name(*name);
  // gcc gives no linkage name to what has internal linkage.
  const char* own_name = dwarf_diename(&die);
  if (!own_name) return {};
  std::string name = readable_symbol(own_name);
  if (is_in_c_unit(die)) return name;
  const Dwarf_Die declaration = follow_references(die, DW_AT_specification);
  return scope_prefix(declaration, name.starts_with("operator()")) + name;
}

std::string DieNames::scope_prefix(Dwarf_Die declaration, bool is_call_operator) {
  std::string lambda;
  for (auto scope = parent_of(declaration); scope; scope = parent_of(*scope)) {
    if (const std::string& name = name_of(*scope); !name.empty()) {
      return absl::StrCat(name, "::", lambda);
    }
    // A lambda is a class without a name.
    if (is_call_operator && dwarf_tag(&*scope) != DW_TAG_namespace) lambda = "{lambda}::";
  }
  return lambda;
}

// DIEs have no link to their parent, so this descends from the root, each time into the last child
// that does not start after the DIE.
std::optional<Dwarf_Die> DieNames::parent_of(Dwarf_Die die) {
  Dwarf_Die scope;
  if (!dwarf_diecu(&die, &scope, nullptr, nullptr)) return std::nullopt;
  for (std::optional<Dwarf_Die> parent;; parent = scope) {
    const auto [entry, is_new] = children_.try_emplace(scope.addr);
    std::vector<Dwarf_Die>& children = entry->second;
    if (is_new) for_each_child(scope, [&](Dwarf_Die child) { children.push_back(child); });
    const auto after = std::partition_point(children.begin(), children.end(),
                                            [&](const Dwarf_Die& c) { return c.addr <= die.addr; });
    if (after == children.begin()) return std::nullopt;
    scope = *std::prev(after);
    if (scope.addr == die.addr) return parent;
  }
}

}  // namespace refprof
