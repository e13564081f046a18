// Writes types and declarations in the program's own language.
#pragma once

#include <string>
#include <string_view>

#include "program/types/type_system.h"

namespace refprof {

/// Declares `name` as the source would: "Order* next", "int (*compare)(int, int)".
/// Without a name it spells the type.
std::string declare(TypeSystem& types, Die type, const std::string& name = {});

/// What to call the type of an object: "shop::Order", "std::list node of Order".
std::string title_of(TypeSystem& types, Die type);

/// One form for the ways in which people and compilers write a name: it has no `struct` in front,
/// no needless spaces, and one spelling for each integer type.
std::string comparable_name(std::string_view name);

namespace fortran {
/// gfortran's record for `class(T)`: the address of the object, and that of its type's table.
inline bool is_class_container(Die type) { return type.name().starts_with("__class_"); }

/// "real(kind=8) :: memo(0:6)". Without a name it gives the type, and a derived type by its name.
std::string declare(TypeSystem& types, Die type, const std::string& name);
}  // namespace fortran

}  // namespace refprof
