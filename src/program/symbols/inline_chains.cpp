// Walks the unit's DIEs once, and lets each function claim the offsets that its code holds.
#include "program/symbols/inline_chains.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <utility>

#include "base/error.h"

namespace refprof {
namespace {

/// The source files and lines of one unit.
class SourceLines {
 public:
  explicit SourceLines(Die unit)
      : unit_(unit), folder_(std::filesystem::path(unit.text(DW_AT_comp_dir)) / "") {
    dwarf_getsrcfiles(unit_.raw(), &files_, nullptr);
  }

  /// A function that the linker discarded keeps its lines, from address 0 up, and libdw mixes them
  /// with those of any real code at these addresses. No line is better than a wrong one.
  void distrust_if_discarded(Die function) {
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    if (dwarf_lowpc(function.raw(), &start) == 0 && start == 0 &&
        dwarf_highpc(function.raw(), &end) == 0) {
      first_trusted_offset_ = std::max(first_trusted_offset_, end);
    }
  }

  Frame place_of(uint64_t offset) {
    if (offset < first_trusted_offset_) return {};
    Dwarf_Line* row = dwarf_getsrc_die(unit_.raw(), offset);
    int line = 0;
    if (dwarf_lineno(row, &line) != 0) return {};
    return {.file = full_path(dwarf_linesrc(row, nullptr, nullptr)),
            .line = static_cast<uint32_t>(line)};
  }

  Frame place_of_call(Die inlined) {
    const std::optional<uint64_t> file = inlined.number(DW_AT_call_file);
    return {.file = file ? full_path(dwarf_filesrc(files_, *file, nullptr, nullptr)) : "",
            .line = static_cast<uint32_t>(inlined.number(DW_AT_call_line).value_or(0))};
  }

 private:
  std::string full_path(const char* name) {
    if (!name) return {};
    const auto [entry, is_new] = paths_.try_emplace(name);
    if (is_new) {
      // libdw has already put the unit's folder before some names, and it may be relative.
      const bool has_folder = std::string_view(name).starts_with(folder_.native());
      entry->second = (has_folder ? name : folder_ / name).lexically_normal();
    }
    return entry->second;
  }

  Die unit_;
  std::filesystem::path folder_;
  Dwarf_Files* files_ = nullptr;
  uint64_t first_trusted_offset_ = 0;
  absl::flat_hash_map<const void*, std::string> paths_;
};

/// A function, or an inlined copy of one, that holds some of the offsets.
struct Instance {
  const std::string* name = nullptr;
  /// Null for a real function.
  const Instance* caller = nullptr;
  /// Where in the caller it is inlined.
  Frame call;
};

class UnitWalk {
 public:
  UnitWalk(const DebugUnit& unit, std::span<const uint64_t> sorted_offsets, DieNames& names)
      : offsets_(sorted_offsets),
        names_(names),
        lines_(unit.head),
        innermost_(sorted_offsets.size()) {
    pending_.push_back({unit.root, nullptr});
    while (!pending_.empty()) {
      const Scope scope = pending_.back();
      pending_.pop_back();
      scope.die.for_each_child([&](Die child) { visit(child, scope.instance); });
    }
  }

  InlineChain chain_at(size_t index) {
    Frame place = lines_.place_of(offsets_[index]);
    if (!innermost_[index]) return place.file.empty() ? InlineChain() : InlineChain{place};
    InlineChain chain;
    for (const Instance* instance = innermost_[index]; instance; instance = instance->caller) {
      place.function = *instance->name;
      chain.push_back(std::exchange(place, instance->call));
    }
    return chain;
  }

 private:
  struct Scope {
    Die die;
    const Instance* instance;
  };

  void visit(Die die, const Instance* enclosing) {
    switch (die.tag()) {
      case DW_TAG_subprogram:
        lines_.distrust_if_discarded(die);
        // Even a function without code can hold a lambda or a local class that has some.
        pending_.push_back({die, claim_offsets(die, nullptr)});
        break;
      case DW_TAG_inlined_subroutine:
        if (const Instance* instance = enclosing ? claim_offsets(die, enclosing) : nullptr) {
          pending_.push_back({die, instance});
        }
        break;
      case DW_TAG_lexical_block:
      case DW_TAG_namespace:
      case DW_TAG_module:
      case DW_TAG_class_type:
      case DW_TAG_structure_type:
      case DW_TAG_union_type:
      case DW_TAG_enumeration_type:
        pending_.push_back({die, enclosing});
        break;
      default:
        break;
    }
  }

  /// Makes the DIE the innermost instance of the offsets in its code. Null if there are none.
  const Instance* claim_offsets(Die die, const Instance* caller) {
    const Instance* instance = nullptr;
    for (const auto& [start, end] : die.code_ranges()) {
      size_t index = std::lower_bound(offsets_.begin(), offsets_.end(), start) - offsets_.begin();
      for (; index < offsets_.size() && offsets_[index] < end; ++index) {
        if (!instance) {
          instances_.push_back({&names_.name_of(die), caller, lines_.place_of_call(die)});
          instance = &instances_.back();
        }
        innermost_[index] = instance;
      }
    }
    return instance;
  }

  std::span<const uint64_t> offsets_;
  DieNames& names_;
  SourceLines lines_;
  std::vector<const Instance*> innermost_;  // For each offset.
  std::deque<Instance> instances_;
  std::vector<Scope> pending_;
};

}  // namespace

std::vector<InlineChain> inline_chains(const DebugUnit& unit,
                                       std::span<const uint64_t> sorted_offsets, DieNames& names) {
  REFPROF_ASSERT(std::ranges::is_sorted(sorted_offsets));
  UnitWalk walk(unit, sorted_offsets, names);
  std::vector<InlineChain> chains(sorted_offsets.size());
  for (size_t index = 0; index < chains.size(); ++index) chains[index] = walk.chain_at(index);
  return chains;
}

}  // namespace refprof
