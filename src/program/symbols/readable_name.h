// Turns the symbols of C++, Rust and Fortran into short names for a person to read.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace refprof {

/// The scoped name of a C++, Rust or Fortran symbol, without return type, parameters or hash.
/// Nothing if the symbol is not mangled.
std::optional<std::string> demangle(const char* symbol);

/// Drops anonymous namespaces, ABI tags and the parameters of enclosing functions from a demangled
/// name, and writes long lists of template arguments as <...>.
std::string shorten_name(std::string_view name);

/// A name that all instances of its template share.
std::string without_template_arguments(std::string_view name);

/// A symbol for a person to read: without compiler suffixes such as .cold, demangled and shortened.
std::string readable_symbol(std::string_view symbol);

}  // namespace refprof
