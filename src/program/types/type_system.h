// Answers questions about the types of a run's modules, which it opens on first use.
#pragma once

#include <absl/container/node_hash_map.h>

#include <memory>
#include <string>
#include <vector>

#include "program/objects/catalog.h"
#include "program/symbols/die_names.h"
#include "program/types/debug_module.h"

namespace refprof {

/// Bounds every recursion over types, which in a damaged file may form a cycle.
inline constexpr int kDeepestType = 48;

/// A data member or a base class.
struct Member {
  Die die;
  /// For the raw storage in a standard container's node, the type of what it stores.
  Die type;
  /// Unknown, and 0, for a virtual base.
  uint64_t offset = 0;
  /// Only for a bit-field: the bytes that have some of its bits.
  uint64_t bit_field_bytes = 0;
  bool is_stored_value = false;
  /// False if the offset is computed at run time, or in a way that is not understood.
  bool has_offset = true;

  bool is_base() const { return die.tag() == DW_TAG_inheritance; }
  bool is_virtual_base() const { return die.number(DW_AT_virtuality).value_or(0) != 0; }
};

bool is_pointer(Die resolved_type);
/// Strips typedefs and qualifiers. Unlike TypeSystem::resolve, it looks for no definition.
Die peel(Die type);
/// The type that a template's instance has for the named parameter, or else for its first.
Die template_argument(Die instance, std::string_view parameter = {});
/// True for a record whose DIE gives no members and no size.
inline bool is_only_declared(Die type) {
  return type.is_record() && !type.has(DW_AT_byte_size) &&
         (type.has(DW_AT_declaration) || type.has(DW_AT_signature));
}
/// For a Rust enum with data: one member for each variant, whose type covers the whole enum.
std::vector<Die> variants_of(Die record);
/// Is the scoped name that of something in Rust's standard library?
bool is_in_rust_library(std::string_view name);

class TypeSystem {
 public:
  explicit TypeSystem(const Catalog& catalog) : catalog_(catalog) {}

  const Catalog& catalog() const { return catalog_; }
  const Pc& pc(PcId id) const { return catalog_.instructions.at(id).pc; }
  /// Null if the module's file is gone or changed, or has no debug info.
  DebugModule* module(uint32_t index);
  /// For the user: why its debug info, or a part that was looked for, cannot be read. Empty if it
  /// can, or if there is no sign that the module was built with any.
  std::string problem_of(uint32_t index);
  /// Null in the runtime, and outside the functions that the debug info describes.
  const FunctionCode* code_at(const Pc& pc);
  /// True for the C and C++ runtime, whose debug info is large and says nothing about the user's
  /// types.
  bool is_runtime(uint32_t index) const;
  /// The modules that have debug info, except the runtime.
  std::vector<DebugModule*> own_modules();

  Language language_of(Die die);
  /// Rust has no `void`, and handles memory of any type through pointers to `u8`.
  bool is_rust_byte(Die type) { return type.name() == "u8" && language_of(type) == Language::rust; }

  /// Peels the type, and replaces a declaration by its definition if there is exactly one.
  Die resolve(Die type);
  /// Like `resolve`, but gives the element type of an array. An unnamed record keeps its typedef.
  /// A Fortran descriptor stays, as it only points to its elements.
  Die element_of(Die type);
  /// The name with its namespaces and classes, but not functions, as the compiler spells it.
  const std::string& scoped_name(Die type);
  /// Is it a part of the standard library, or a record that the compiler makes, such as a slice?
  bool is_standard(Die type);
  /// Whether two DIEs describe one type, even if they are in different units or modules.
  bool same(Die a, Die b);

  /// 0 if unknown.
  uint64_t size_of(Die type, int depth = 0);
  uint64_t alignment_of(Die type, int depth = 0);
  const std::vector<Member>& members_of(Die record);
  /// Is `inner` the type itself, or a base, member or element of it at any depth?
  bool contains(Die outer, Die inner, int depth = 0);
  /// What the pointer at that offset in the type points to. None for void, or if there is none.
  Die pointee_at(Die type, uint64_t offset, int depth = 0);

 private:
  struct OpenedModule {
    std::unique_ptr<DebugModule> module;
    std::string problem;
  };

  const OpenedModule& open(uint32_t index);
  Die pointee_in_record(Die record, uint64_t offset, int depth);
  Die find_definition(Die declaration);
  Member describe_member(Die die);

  const Catalog& catalog_;
  absl::flat_hash_map<uint32_t, OpenedModule> opened_;
  DieNames parents_;
  absl::node_hash_map<const void*, std::string> names_;
  absl::node_hash_map<const void*, std::vector<Member>> members_;
  absl::flat_hash_map<const void*, Die> definitions_;
};

/// Why the type cannot be laid out, to follow its name: "is only declared". Empty if it can.
std::string flaw_of(TypeSystem& types, Die type);

}  // namespace refprof
