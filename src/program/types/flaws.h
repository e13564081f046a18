// Checks that the debug info gives all of a type's layout, in a form that refprof understands.
#pragma once

#include <string>

#include "program/types/type_system.h"

namespace refprof {

/// Why the type cannot be laid out, to follow its name: "is only declared". Empty if it can.
std::string flaw_of(TypeSystem& types, Die type);

}  // namespace refprof
