// Reads an array's subranges, and infers a descriptor's layout from its DWARF expressions.
#include "program/types/arrays.h"

#include <algorithm>

namespace refprof {
namespace {

constexpr uint64_t kDescriptorWordBytes = 8;

/// The offset of the descriptor's word that the expression starts by loading.
std::optional<uint64_t> offset_loaded_first(std::span<const Dwarf_Op> steps) {
  if (steps.size() < 2 || steps[0].atom != DW_OP_push_object_address) return std::nullopt;
  if (steps[1].atom == DW_OP_deref) return 0;
  const bool adds = steps[1].atom == DW_OP_plus_uconst;
  if (adds && steps.size() > 2 && steps[2].atom == DW_OP_deref) return steps[1].number;
  return std::nullopt;
}

}  // namespace

std::vector<Dimension> dimensions_of(Die array, Language language) {
  std::vector<Dimension> dimensions;
  for (const Die& range : array.children()) {
    if (range.tag() != DW_TAG_subrange_type && range.tag() != DW_TAG_generic_subrange &&
        range.tag() != DW_TAG_enumeration_type) {
      continue;
    }
    Dimension& dimension = dimensions.emplace_back();
    for (const unsigned bound : {DW_AT_lower_bound, DW_AT_upper_bound, DW_AT_count}) {
      dimension.is_dynamic |= range.has(bound) && !range.number(bound);
    }
    if (dimension.is_dynamic) continue;
    const uint64_t first =
        range.number(DW_AT_lower_bound).value_or(language == Language::fortran ? 1 : 0);
    dimension.first = static_cast<int64_t>(first);
    dimension.length = range.number(DW_AT_count);
    if (const auto last = range.number(DW_AT_upper_bound)) dimension.length = *last - first + 1;
    if (static_cast<int64_t>(dimension.length.value_or(0)) < 0) dimension.length = 0;
  }
  return dimensions;
}

// DWARF gives no size, but a descriptor ends with the bounds of its last dimension.
uint64_t descriptor_bytes(Die descriptor) {
  uint64_t size = 0;
  for (const Die& range : descriptor.children()) {
    if (range.tag() != DW_TAG_subrange_type) return 0;
    for (const unsigned name : {DW_AT_lower_bound, DW_AT_upper_bound, DW_AT_byte_stride}) {
      for (auto steps = range.expression(name); !steps.empty(); steps = steps.subspan(1)) {
        if (const auto offset = offset_loaded_first(steps)) {
          size = std::max(size, *offset + kDescriptorWordBytes);
        }
      }
    }
  }
  return size;
}

std::optional<uint64_t> offset_of_elements_address(Die descriptor) {
  return offset_loaded_first(descriptor.expression(DW_AT_data_location));
}

}  // namespace refprof
