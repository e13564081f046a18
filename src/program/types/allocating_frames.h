// Reads the type of a block from the functions that allocated it, such as std::allocator<T>.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "program/types/sighting.h"

namespace refprof {

/// A function, real or inlined, on the way to the allocator.
struct CallingFrame {
  /// Empty if the function has no debug info.
  Die function;
  /// The function's name with its scope.
  std::string_view name;
};

/// Does it return `void*`, or what stands for that in Rust?
bool returns_raw_memory(TypeSystem& types, Die function);

/// `calls` go from the call of the allocator outwards.
std::optional<Sighting> sight_in_frames(TypeSystem& types, std::span<const PcId> calls);

/// The table of a Rust HashMap or HashSet holds control bytes after its entries, so it has no type.
bool allocates_hash_table(TypeSystem& types, std::span<const PcId> calls);

}  // namespace refprof
