// Turns a type into a flat list of fields, each with its name, declaration and place.
#pragma once

#include <vector>

#include "program/types/type_layout.h"
#include "program/types/type_system.h"

namespace refprof {

/// What a field holds, which limits how code can access it.
enum class Content : uint8_t {
  pointer,
  integer,
  real,
  /// An array, a union, bit-fields or a class of the standard library.
  mixed
};

struct FlatType {
  TypeLayout layout;
  /// One for each field of the layout.
  std::vector<Content> contents;
  /// The last field is an array of no or one element, which may go on beyond the type's size.
  bool may_extend = false;
};

/// The type must have no flaw (flaws.h).
FlatType flatten(TypeSystem& types, Die type);

}  // namespace refprof
