// The source languages whose debug info is read differently.
#pragma once

#include <cstdint>
#include <optional>

#include "program/symbols/die.h"

namespace refprof {

/// `c` also stands for C++, and for any language that is not listed.
enum class Language : uint8_t { c, fortran, go, rust };

/// Nothing if the unit names no language, as is the case for the units that dwz makes.
inline std::optional<Language> language_of_unit(Die unit) {
  // DW_LANG_Fortran18 and DW_LANG_Fortran23, which Debian 12's headers lack.
  constexpr uint64_t kFortran18 = 0x2d;
  constexpr uint64_t kFortran23 = 0x41;
  const std::optional<uint64_t> code = unit.number(DW_AT_language);
  if (!code) return std::nullopt;
  switch (*code) {
    case DW_LANG_Fortran77:
    case DW_LANG_Fortran90:
    case DW_LANG_Fortran95:
    case DW_LANG_Fortran03:
    case DW_LANG_Fortran08:
    case kFortran18:
    case kFortran23:
      return Language::fortran;
    case DW_LANG_Go:
      return Language::go;
    case DW_LANG_Rust:
      return Language::rust;
    default:
      return Language::c;
  }
}

}  // namespace refprof
