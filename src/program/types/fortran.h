// Writes types and declarations as Fortran does.
#pragma once

#include <string>

#include "program/types/type_system.h"

namespace refprof::fortran {

/// gfortran's record for `class(T)`: the address of the object, and that of its type's table.
inline bool is_class_container(Die type) { return type.name().starts_with("__class_"); }

/// "real(kind=8) :: memo(0:6)". Without a name it gives the type, and a derived type by its name.
std::string declare(TypeSystem& types, Die type, const std::string& name);

}  // namespace refprof::fortran
