#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "program/symbols/debug_info.h"

namespace refprof {

/// A DIE or none, such as the type `void`. None has no tag, attributes or children.
/// Attributes are also looked for in the DIE's abstract origin and its declaration.
class Die {
 public:
  Die() = default;
  explicit Die(Dwarf_Die die) : die_(die) {}

  explicit operator bool() const { return die_.addr != nullptr; }
  /// Its place in memory, which unlike an offset is unique across files.
  const void* id() const { return die_.addr; }
  Dwarf_Die raw() const { return die_; }

  int tag() const { return *this ? dwarf_tag(&die_) : 0; }
  /// Looks only at this DIE.
  bool has(unsigned attribute) const { return *this && dwarf_hasattr(&die_, attribute); }

  std::string_view name() const {
    const char* text = *this ? dwarf_diename(&die_) : nullptr;
    return text ? text : "";
  }

  std::string_view text(unsigned name) const {
    Dwarf_Attribute attribute;
    const char* value = dwarf_formstring(find(name, attribute));
    return value ? value : "";
  }

  /// The root of its unit.
  Die unit() const {
    Dwarf_Die root;
    return *this && dwarf_diecu(&die_, &root, nullptr, nullptr) ? Die(root) : Die();
  }

  Die follow(unsigned name) const {
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    return dwarf_formref_die(find(name, attribute), &target) ? Die(target) : Die();
  }
  Die type() const { return follow(DW_AT_type); }

  std::optional<uint64_t> number(unsigned name) const {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    if (dwarf_formudata(find(name, attribute), &value) != 0) return std::nullopt;
    return value;
  }

  /// Empty unless the attribute is one expression.
  std::span<const Dwarf_Op> expression(unsigned name) const;
  /// Of a variable that has one.
  std::optional<uint64_t> fixed_address() const;

  std::vector<Die> children() const {
    std::vector<Die> all;
    if (*this) for_each_child(die_, [&](Dwarf_Die child) { all.emplace_back(child); });
    return all;
  }

  /// A struct, class or union.
  bool is_record() const {
    const int kind = tag();
    return kind == DW_TAG_structure_type || kind == DW_TAG_class_type || kind == DW_TAG_union_type;
  }

 private:
  Dwarf_Attribute* find(unsigned name, Dwarf_Attribute& attribute) const {
    return *this ? dwarf_attr_integrate(&die_, name, &attribute) : nullptr;
  }

  mutable Dwarf_Die die_{};  // libdw caches the abbreviation in it.
};

}  // namespace refprof
