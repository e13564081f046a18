// The bounds of array types, and the descriptors through which Fortran reaches some arrays.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "program/symbols/language.h"

namespace refprof {

struct Dimension {
  /// The index of its first element.
  int64_t first = 0;
  /// Nothing if it is left open, as in a flexible array member, or is dynamic.
  std::optional<uint64_t> length;
  /// A bound is known only at run time.
  bool is_dynamic = false;
};

/// The array's dimensions, in the order of the source.
std::vector<Dimension> dimensions_of(Die array, Language language);

/// An allocatable or pointer array: it holds the address of its elements, and their bounds.
inline bool is_descriptor(Die type) { return type.has(DW_AT_data_location); }

/// The size of the descriptor itself; 0 if the debug info does not show it.
uint64_t descriptor_bytes(Die descriptor);

/// Where in the descriptor the address of the elements is.
std::optional<uint64_t> offset_of_elements_address(Die descriptor);

}  // namespace refprof
