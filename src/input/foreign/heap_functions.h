#pragma once

// Which of the functions that a drmemtrace records belong to the allocator.

#include <absl/container/flat_hash_map.h>

#include <filesystem>

namespace refprof {

/// Named by what the arguments are.
enum class HeapFunction : uint8_t {
  /// The size.
  allocate,
  /// The alignment and the size.
  allocate_aligned,
  /// The count and the size of each.
  allocate_array,
  /// The block and the size.
  reallocate,
  /// The block.
  release
};
/// By the id that the trace's markers give.
using HeapFunctions = absl::flat_hash_map<uint64_t, HeapFunction>;

/// From the funclist.log that belongs to the trace files in `folder`; none if there is no such
/// file.
HeapFunctions find_heap_functions(const std::filesystem::path& folder);

/// drmemtrace keeps each window of a run in a folder such as window.0003.
inline bool is_window_folder(const std::filesystem::path& folder) {
  return folder.filename().native().starts_with("window.");
}

}  // namespace refprof
