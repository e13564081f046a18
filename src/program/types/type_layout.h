// The fields of a type and their places, in a form that needs no debug info to read.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace refprof {

/// A leaf of a type: bases and nested structs are flattened, and an array member is one field.
/// Members that share bytes, as in a union, in a Rust enum or among bit-fields, are one field.
struct Field {
  /// The path by which the source reaches it from the object: "next", "links.prev", "a|b".
  std::string name;
  /// Its declaration in the program's language: "Order* next", "client: [u8; 40]".
  std::string declaration;
  uint64_t offset = 0;
  uint64_t size_bytes = 0;
  uint64_t alignment = 1;
  /// The field belongs to the standard library or the compiler, so the user cannot move it.
  bool is_fixed = false;
  bool is_inherited = false;
  /// It is a last array of no or one element, which a larger block may extend.
  bool is_flexible = false;
  bool operator==(const Field&) const = default;
};

struct TypeLayout {
  /// The type's readable name, with its scope.
  std::string name;
  uint64_t size_bytes = 0;
  /// Sorted by offset, without overlaps. A scalar has none.
  std::vector<Field> fields;
  bool operator==(const TypeLayout&) const = default;

  bool is_container_node() const { return name.find(" node of ") != std::string::npos; }
  /// It is a container's node or a shared pointer's block, around the user's `value`.
  bool wraps_value() const {
    return is_container_node() || name.find(" block of ") != std::string::npos;
  }
  /// The compiler places a vptr, a container its links and its key, and a shared pointer its
  /// counts.
  bool can_move(const Field& field) const {
    if (field.is_fixed) return false;
    if (!wraps_value()) return !field.name.ends_with("vptr");
    return field.name.starts_with("value") && !field.name.starts_with("value.first");
  }
};

}  // namespace refprof
