// Finds the allocations in a drmemtrace that was recorded with -record_heap.
#pragma once

#include <array>
#include <filesystem>

#include "input/foreign/trace_builder.h"

namespace refprof {

/// The kinds of allocator function. Each comment gives the arguments.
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
/// The allocator's functions, by the id that the trace's markers give.
using HeapFunctions = absl::flat_hash_map<uint64_t, HeapFunction>;

/// Reads the funclist.log that belongs to the trace files in `folder`, if there is one.
HeapFunctions find_heap_functions(const std::filesystem::path& folder);

/// drmemtrace keeps each window of a run in a folder such as window.0003.
inline bool is_window_folder(const std::filesystem::path& folder) {
  return folder.filename().native().starts_with("window.");
}

/// Follows one thread's calls of the allocator. Only the outermost counts, as `new` calls `malloc`.
class HeapCalls {
 public:
  /// The markers of a call are its id, its return address and its arguments; those of a return
  /// are the id and the result.
  void on_function(uint64_t id) {
    marked_id_ = id;
    takes_arguments_ = false;
  }
  void on_return_address(uint64_t address, const HeapFunctions& functions, TraceBuilder& trace);
  void on_argument(uint64_t value, TraceBuilder& trace);
  void on_result(uint64_t value, TraceBuilder& trace);

  /// `free` has no markers for its return, so reaching the return address ends the call.
  void on_instruction(uint64_t pc, TraceBuilder& trace) {
    if (is_inside_ && pc == return_address_) leave(trace);
  }
  /// The call instruction at `pc` stored its return address in `slot`.
  void on_call(uint64_t pc, uint64_t slot, TraceBuilder& trace);
  /// A return instruction loaded its address. It is for traces that lack some instructions.
  void on_return(TraceBuilder& trace) {
    if (--inner_calls_ < 0) leave(trace);
  }
  /// Ends a call of `free` at once. It is for traces that may show no sign of the return.
  void leave_release(TraceBuilder& trace) {
    if (function_ == HeapFunction::release) leave(trace);
  }
  /// The rest of the current call, if there is one, was not traced.
  void abandon(TraceBuilder& trace);

 private:
  void leave(TraceBuilder& trace);

  uint64_t marked_id_ = 0;
  uint64_t latest_call_ = 0;
  uint64_t latest_slot_ = 0;

  // The outermost call.
  uint64_t id_ = 0;
  HeapFunction function_{};
  uint64_t return_address_ = 0;
  uint64_t slot_ = 0;
  /// The calls that it has made and that have not returned.
  int64_t inner_calls_ = 0;
  std::array<uint64_t, 2> arguments_{};
  size_t argument_count_ = 0;
  /// Its own result, and those of inner calls of the same function.
  uint64_t results_due_ = 0;
  bool takes_arguments_ = false;
  bool is_inside_ = false;
};

}  // namespace refprof
