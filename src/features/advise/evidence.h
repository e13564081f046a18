// What a run shows of a traversal besides its nodes and fields. Each part calls for one kind of
// change.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "program/objects/reference.h"
#include "program/symbols/frame.h"

namespace refprof {

/// An inner loop goes from line to line, and an outer one moves on by a few bytes.
struct ColumnWalk {
  int64_t row_step = 0;
  int64_t column_step = 0;
  uint64_t rows = 0;
  /// The outer one is this many loops out from the innermost.
  size_t depth = 1;
  /// With the loops swapped, no other array would go from line to line.
  bool is_dense_across = false;
};

/// A loop reads all of an array again for each element of another.
struct Reread {
  /// The load of that other element.
  PcId partner{};
  uint64_t array_bytes = 0;
  /// How far the traversal gets for each move of the partner.
  uint64_t bytes_per_turn = 0;

  /// If so, a loop over the array's rows lies between the partner's loop and the innermost.
  bool goes_by_rows() const { return 4 * bytes_per_turn < array_bytes; }
};

/// Two threads use one cache line at the same time, and at least the first writes to it.
struct SharedLine {
  struct Side {
    uint32_t thread = 0;
    PcId pc{};
    /// An index into the sites.
    uint32_t site = 0;
    /// In its block or variable.
    uint64_t offset = 0;
    bool is_store = false;
  };

  std::array<Side, 2> sides;
  /// They use different bytes of it.
  bool is_false = false;
  bool is_one_block = false;
};

enum class ContainerUse : uint8_t { tree_search, hash_search, tree_walk, hash_walk, list_walk };

struct Evidence {
  /// The source's loops around it, innermost first. One whose line is unknown is empty.
  std::vector<Frame> loops;
  std::optional<ColumnWalk> column_walk;
  std::optional<Reread> reread;
  std::optional<SharedLine> shared_line;
  /// A load that moves evenly, and from whose values the traversal's addresses are computed.
  std::optional<PcId> key_load;
  bool keys_descend = false;
  /// Its loop has prefetch instructions already.
  bool is_prefetched = false;
  /// Of its vector accesses, the share that cross into a second line and need not, and their size.
  double split_share = 0;
  uint32_t vector_bytes = 0;
  std::optional<ContainerUse> container;
};

}  // namespace refprof
