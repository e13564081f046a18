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

}  // namespace refprof
