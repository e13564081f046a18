// Recovers a declaration's attributes and bounds from the DIEs that gfortran writes.
#include "program/types/spelling.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include "program/types/arrays.h"

namespace refprof::fortran {
namespace {

std::string spell_bounds(Die array) {
  std::vector<std::string> bounds;
  for (const Dimension& dimension : dimensions_of(array, Language::fortran)) {
    const auto last = static_cast<int64_t>(dimension.first + dimension.length.value_or(0) - 1);
    bounds.push_back(!dimension.length      ? ":"
                     : dimension.first == 1 ? std::to_string(last)
                                            : fmt::format("{}:{}", dimension.first, last));
  }
  return fmt::format("({})", absl::StrJoin(bounds, ","));
}

std::string spell_scalar(Die type, bool is_polymorphic) {
  if (!type) return "type(c_ptr)";
  if (type.is_record())
    return fmt::format("{}({})", is_polymorphic ? "class" : "type", type.name());
  if (type.tag() == DW_TAG_subroutine_type) return "procedure()";
  if (type.tag() != DW_TAG_string_type) return std::string(type.name());
  const uint64_t length = type.number(DW_AT_byte_size).value_or(0);
  return length == 0 ? "character(len=:)" : fmt::format("character(len={})", length);
}

}  // namespace

std::string declare(TypeSystem& types, Die type, const std::string& name) {
  type = peel(type);
  const bool is_polymorphic = is_class_container(type) && !types.members_of(type).empty();
  if (name.empty() && type.is_record() && !is_polymorphic) return std::string(type.name());
  // The debug info cannot tell an allocatable scalar from a pointer, unless it is polymorphic.
  const bool is_allocatable_class = is_polymorphic && type.name().ends_with('a');
  if (is_polymorphic) type = peel(types.members_of(type).front().type);
  std::string attribute;
  if (is_pointer(type)) {
    type = peel(type.type());
    if (type || is_polymorphic) attribute = is_allocatable_class ? ", allocatable" : ", pointer";
  }
  std::string bounds;
  if (type.tag() == DW_TAG_array_type) {
    if (type.has(DW_AT_allocated)) attribute = ", allocatable";
    if (type.has(DW_AT_associated)) attribute = ", pointer";
    bounds = spell_bounds(type);
    type = peel(type.type());
  }
  const std::string scalar =
      (is_polymorphic && !type ? "class(*)" : spell_scalar(type, is_polymorphic)) + attribute;
  if (!name.empty()) return fmt::format("{} :: {}{}", scalar, name, bounds);
  return bounds.empty() ? scalar : fmt::format("{}, dimension{}", scalar, bounds);
}

}  // namespace refprof::fortran
