// Times a nest of loops on the machine model, in the order in which it ran or in another.
#pragma once

#include "analysis/patterns/nests.h"

namespace refprof {

/// The nest runs tile by tile, down each strip of columns. The defaults are the order that it had.
struct NestOrder {
  uint64_t tile_rows = UINT64_MAX;
  uint64_t tile_columns = UINT64_MAX;
  /// Within a tile, the inner loop goes along a row.
  bool is_swapped = false;
  /// How many columns one instruction takes, if the loops are swapped.
  uint64_t lanes = 1;
};

/// The nanoseconds for one turn of the original inner loop. `paces` are by UseId.
double time_nest(const Nest& nest, const NestOrder& order, const HierarchyShape& machine,
                 std::span<const Pace> paces);

}  // namespace refprof
