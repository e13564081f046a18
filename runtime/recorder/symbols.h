// SPDX-License-Identifier: GPL-2.0-or-later
// Lists a module's functions, and matches their symbols with names that a user gives.
#pragma once

#include "core.h"

typedef void (*SymbolVisitor)(const HChar* name, Addr address, const DebugInfo* module);

/// Visits each function under all of its names.
void symbols_for_each_function(const DebugInfo* module, SymbolVisitor visit);

/// Whether a person may call the symbol `wanted`: as it is, or demangled without its parameters and
/// template arguments, and with any of its outer scopes left out.
Bool symbols_match(const HChar* symbol, const HChar* wanted);
