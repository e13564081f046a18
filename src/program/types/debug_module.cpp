// Builds the indexes by walking the DIEs: of one unit for functions, and of all for the rest.
#include "program/types/debug_module.h"

#include <absl/container/flat_hash_set.h>
#include <absl/hash/hash.h>
#include <absl/strings/str_cat.h>

#include <map>
#include <utility>

namespace refprof {
namespace {

bool can_hold_definitions(Die die) {
  const int tag = die.tag();
  return (tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
          tag == DW_TAG_module || tag == DW_TAG_common_block || die.is_record()) &&
         (tag != DW_TAG_subprogram || !die.has(DW_AT_declaration));
}

}  // namespace

size_t fingerprint_of(Die type) {
  if (type.tag() == DW_TAG_typedef) type = type.type();
  size_t hash = type.number(DW_AT_byte_size).value_or(0);
  for (const Die& child : type.children()) {
    if (child.tag() != DW_TAG_member || child.has(DW_AT_declaration)) continue;
    // Compilers name the pointer to the virtual table differently.
    if (!child.has(DW_AT_artificial)) hash = absl::HashOf(hash, child.name());
  }
  return hash;
}

class DebugModule::ContentsWalk {
 public:
  Contents run(std::span<const Die> units) {
    for (const Die& unit : units) {
      add_unit(unit);
      while (!pending_.empty()) {
        const Scope scope = std::move(pending_.back());
        pending_.pop_back();
        scope.die.for_each_child([&](Die child) { visit(child, scope.prefix); });
        if (pending_.empty()) enter_out_of_scope();
      }
      declarations_.clear();
    }
    place_common_variables();
    return std::move(contents_);
  }

 private:
  struct Scope {
    Die die;
    std::string prefix;
  };

  void add_unit(Die unit) {
    if (unit && units_.insert(unit.id()).second) pending_.push_back({unit, ""});
  }

  /// gfortran may leave out the addresses in one routine's declaration of a common block. Its
  /// variables then count as declared at the same positions in another routine's.
  void place_common_variables() {
    for (const auto& [place, variables] : common_variables_) {
      const auto placed =
          std::ranges::find_if(variables, [](Die it) { return it.fixed_address().has_value(); });
      if (placed == variables.end()) continue;
      for (const Die& variable : variables) {
        if (!variable.fixed_address())
          contents_.variables.emplace(*placed->fixed_address(), variable);
      }
    }
  }

  void visit(Die die, const std::string& prefix) {
    const int tag = die.tag();
    if (tag == DW_TAG_common_block) {
      size_t position = 0;
      die.for_each_child([&](Die it) {
        common_variables_[{die.name(), position++}].push_back(it);
      });
    }
    if (tag == DW_TAG_imported_unit) add_unit(die.follow(DW_AT_import));
    if (tag == DW_TAG_variable) {
      const uint64_t address = die.fixed_address().value_or(0);
      if (address != 0) contents_.variables.emplace(address, die);
    }
    // Templates have a great many typedefs, which nobody would name.
    if (tag == DW_TAG_typedef && prefix.find('<') == std::string::npos) {
      add_definition(absl::StrCat(prefix, std::string(die.name())), die);
    }
    if (!can_hold_definitions(die)) return;
    // gfortran also repeats a module's types outside it, so a module is no part of their names.
    if (tag != DW_TAG_namespace && !die.is_record()) {
      pending_.push_back({die, ""});
    } else if (die.name().empty()) {
      pending_.push_back({die, prefix});
    } else if (die.has(DW_AT_specification)) {
      out_of_scope_.push_back(die);
    } else {
      enter(die, prefix + std::string(die.name()));
    }
  }

  void enter(Die die, const std::string& name) {
    if (die.has(DW_AT_byte_size)) {
      add_definition(name, die);
    } else if (die.is_record()) {
      declarations_.emplace(die.id(), name);
    }
    pending_.push_back({die, name + "::"});
  }

  /// gcc may define a type outside the scope that declares it.
  void enter_out_of_scope() {
    for (const Die& die : std::exchange(out_of_scope_, {})) {
      const auto declared = declarations_.find(die.follow(DW_AT_specification).id());
      enter(die, declared == declarations_.end() ? std::string(die.name())
                                                 : std::string(declared->second));
    }
  }

  void add_definition(const std::string& name, Die die) {
    if (seen_.insert(absl::HashOf(name, die.tag() == DW_TAG_typedef, fingerprint_of(die))).second) {
      contents_.definitions[name].push_back(die);
    }
  }

  Contents contents_;
  /// By the name of their common block, and their position in it.
  std::map<std::pair<std::string_view, size_t>, std::vector<Die>> common_variables_;
  std::vector<Scope> pending_;
  std::vector<Die> out_of_scope_;
  absl::flat_hash_set<const void*> units_;
  absl::flat_hash_set<size_t> seen_;
  absl::flat_hash_map<const void*, std::string> declarations_;
};

const DebugModule::Contents& DebugModule::contents() {
  if (!contents_) contents_ = ContentsWalk().run(info_.roots());
  return *contents_;
}

void DebugModule::add_imports_of(Die unit, std::optional<Language> language) {
  if (!language) return;
  for (const Die& child : unit.children()) {
    const Die imported = child.tag() == DW_TAG_imported_unit ? child.follow(DW_AT_import) : Die();
    if (imported && imported_languages_->emplace(imported.id(), *language).second) {
      add_imports_of(imported, language);
    }
  }
}

std::optional<Language> DebugModule::language_of_importer(Die unit) {
  if (!imported_languages_) {
    imported_languages_.emplace();
    for (const Die& root : info_.roots()) add_imports_of(root, language_of_unit(root));
  }
  const auto found = imported_languages_->find(unit.id());
  return found == imported_languages_->end() ? std::nullopt : std::optional(found->second);
}

std::vector<Die> DebugModule::variables_at(uint64_t offset) {
  std::vector<Die> found;
  const auto [first, end] = contents().variables.equal_range(offset);
  for (auto entry = first; entry != end; ++entry) found.push_back(entry->second);
  return found;
}

std::pair<Die, uint64_t> DebugModule::variable_before(uint64_t offset) {
  const auto found = contents().variables.lower_bound(offset);
  if (found == contents().variables.end()) return {};
  return {found->second, found->first};
}

Die DebugModule::function_at(uint64_t offset) {
  const DebugUnit* unit = info_.unit_at(offset);
  if (!unit) return {};
  const auto [entry, is_new] = functions_of_unit_.try_emplace(unit);
  if (is_new) {
    std::vector<FunctionRange> ranges;
    for (std::vector<Die> pending{unit->root}; !pending.empty();) {
      const Die scope = pending.back();
      pending.pop_back();
      for (const Die& child : scope.children()) {
        if (can_hold_definitions(child)) pending.push_back(child);
      }
      if (scope.tag() != DW_TAG_subprogram) continue;
      for (const auto& [start, end] : scope.code_ranges()) ranges.push_back({start, end, scope});
    }
    entry->second = RangeIndex<FunctionRange>(std::move(ranges));
  }
  const FunctionRange* range = entry->second.find(offset);
  return range ? range->function : Die();
}

const FunctionCode* DebugModule::code_at(uint64_t offset) {
  const Die function = function_at(offset);
  return function ? &code_.try_emplace(function.id(), function, info_).first->second : nullptr;
}

}  // namespace refprof
