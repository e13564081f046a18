// A DWARF debugging information entry (DIE), with safe access to its attributes and children.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace refprof {

/// A Die may be empty, as the type `void` is; it then has no tag, attributes or children.
/// Attributes are also looked for in the DIE's abstract origin and its declaration.
class Die {
 public:
  Die() = default;
  explicit Die(Dwarf_Die die) : die_(die) {}

  explicit operator bool() const { return die_.addr != nullptr; }
  /// Its place in memory, which unlike an offset is unique across files.
  const void* id() const { return die_.addr; }
  /// For calls of libdw. The pointer is valid as long as this object is.
  Dwarf_Die* raw() const { return &die_; }

  int tag() const { return *this ? dwarf_tag(&die_) : 0; }
  /// Unlike the other readers of attributes, this looks only at the DIE itself.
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
  /// The ELF address of a global or static variable.
  std::optional<uint64_t> fixed_address() const;

  /// The start and end of each range of its code.
  std::vector<std::pair<uint64_t, uint64_t>> code_ranges() const;

  /// Calls `visit(child)` in the order of the file. Returns false if some child cannot be read.
  template <typename Visit>
  bool for_each_child(Visit visit) const {
    Dwarf_Die child;
    int status = *this ? dwarf_child(&die_, &child) : 1;
    for (; status == 0; status = dwarf_siblingof(&child, &child)) visit(Die(child));
    return status > 0;
  }

  std::vector<Die> children() const {
    std::vector<Die> all;
    for_each_child([&](Die child) { all.push_back(child); });
    return all;
  }

  /// Calls `visit(child, parent)` for each child, and goes on to its children if that returns true.
  template <typename Visit>
  void for_each_descendant(Visit visit) const {
    for (std::vector<Die> pending{*this}; !pending.empty();) {
      const Die parent = pending.back();
      pending.pop_back();
      parent.for_each_child([&](Die child) {
        if (visit(child, parent)) pending.push_back(child);
      });
    }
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
