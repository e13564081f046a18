// Makes the demands of a part of the nest from its one sweep, after warming the caches as the rest
// would.
#include "analysis/patterns/nest_timing.h"

#include "analysis/machine/clock.h"

namespace refprof {

namespace {

constexpr uint64_t kTimedSteps = 1 << 20;
/// Of each row, a timed part spans at least this many bytes.
constexpr uint64_t kLeastStripBytes = 128;
constexpr uint64_t kMostTiledRows = 8192;

class NestTimer {
 public:
  NestTimer(const Nest& nest, const NestOrder& order, const HierarchyShape& machine,
            std::span<const Pace> paces)
      : nest_(nest), order_(order), paces_(paces), machine_(machine) {}

  /// A nest that fits in the last cache is taken to find its data there.
  void warm() {
    const uint64_t step = std::max<uint64_t>(1, 64 / std::abs(nest_.column_step));
    for (const Nest::Access& access : nest_.sweep) {
      const uint64_t columns = access.shift == 0 ? 1 : nest_.columns;
      for (uint64_t column = 0; column<columns; column += std::abs(access.shift)> 64 ? 1 : step)
        machine_.warm(access.address + column * access.shift);
    }
  }

  double ns_per_turn(uint64_t rows, uint64_t columns) {
    time_ = 0;
    const uint64_t height = std::min(rows, order_.tile_rows);
    const uint64_t width = std::min(columns, order_.tile_columns);
    for (uint64_t left = 0; left < columns; left += width) {
      for (uint64_t top = 0; top < rows; top += height)
        run_tile(top, std::min(top + height, rows), left, std::min(left + width, columns));
    }
    return to_ns(time_) / static_cast<double>(rows * columns);
  }

 private:
  void run_tile(uint64_t top, uint64_t bottom, uint64_t left, uint64_t right) {
    if (order_.is_swapped) {
      for (uint64_t row = top; row < bottom; ++row) {
        for (uint64_t column = left; column < right; column += order_.lanes) run_turn(row, column);
      }
      return;
    }
    for (uint64_t column = left; column < right; ++column) {
      for (uint64_t row = top; row < bottom; ++row) run_turn(row, column);
    }
  }

  void run_turn(uint64_t row, uint64_t column) {
    for (uint32_t at = nest_.rows[row]; at < nest_.rows[row + 1]; ++at) {
      const auto& [address, shift, use, size_bytes, is_store] = nest_.sweep[at];
      Pace pace = paces_[use];
      // What kept the misses of a column walk from overlapping says nothing of a dense loop.
      if (order_.is_swapped) pace.window = Pace::kWidestWindow;
      time_ += machine_.access({.address = address + column * shift,
                                .size_bytes = size_bytes,
                                .instruction = use,
                                .is_store = is_store,
                                .pace = pace});
    }
  }

  const Nest& nest_;
  const NestOrder& order_;
  std::span<const Pace> paces_;
  TimedMachine machine_;
  Picoseconds time_ = 0;
};

}  // namespace

double time_nest(const Nest& nest, const NestOrder& order, const HierarchyShape& machine,
                 std::span<const Pace> paces) {
  NestTimer timer(nest, order, machine, paces);
  const uint64_t rows = nest.row_count();
  const uint64_t step = std::abs(nest.column_step);
  const uint64_t steps = nest.sweep.size() * nest.columns;
  if (steps <= kTimedSteps) {
    timer.ns_per_turn(rows, nest.columns);
    return timer.ns_per_turn(rows, nest.columns);
  }
  if (rows * nest.columns * step <= machine.levels.back().size_bytes()) timer.warm();
  if (order.is_swapped) {
    const uint64_t columns = std::min(nest.columns, kTimedSteps / 64);
    const uint64_t row_steps = nest.sweep.size() / rows * columns / order.lanes + 1;
    return timer.ns_per_turn(std::clamp<uint64_t>(kTimedSteps / row_steps, 1, rows), columns);
  }
  const uint64_t strip =
      std::max(order.tile_columns == UINT64_MAX ? 1 : order.tile_columns, kLeastStripBytes / step);
  const uint64_t columns = round_up(kTimedSteps / nest.sweep.size() + 1, strip);
  // Tiles that use whole lines leave nothing for each other, so some of the rows stand for all.
  const bool are_tiles_apart = order.tile_columns == strip;
  return timer.ns_per_turn(are_tiles_apart ? std::min(rows, kMostTiledRows) : rows,
                           std::min(nest.columns, columns));
}

}  // namespace refprof
