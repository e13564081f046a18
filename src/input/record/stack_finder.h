// Infers the extent of each stack from where a stack pointer lands.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <map>

#include "input/record/mapped_ranges.h"
#include "input/trace/event.h"

namespace refprof {

class StackFinder {
 public:
  StackFinder(const MappedRanges& mapped, EventSink& sink) : mapped_(mapped), sink_(sink) {}

  // What stacks may lie in.
  void on_allocation(uint64_t start, uint64_t size_bytes) {
    if (size_bytes < kSmallestStackBytes) return;
    large_blocks_[start] = start + size_bytes;
    large_starts_.insert(start);
  }
  void on_free(uint64_t start);
  void on_module(const ModuleLoad& module) { modules_[module.start] = module; }
  void on_module_unload(uint64_t start) { modules_.erase(start); }

  /// A stack whose extent is known.
  void add(uint64_t start, uint64_t size_bytes);
  /// A stack ends at its first stack pointer: thread-local data or another stack may lie above.
  void on_new_thread(uint64_t stack_pointer) { add_below(stack_pointer, UINT64_MAX); }
  void on_move(uint64_t stack_pointer);
  /// For a thread that has been running natively, and may be deep in a stack that is new.
  void on_found(uint64_t stack_pointer);
  /// Ends the stacks that overlap the range.
  void forget(uint64_t start, uint64_t size_bytes);

 private:
  static constexpr uint64_t kSmallestStackBytes = 2048;

  bool is_known(uint64_t address) const;
  void add_below(uint64_t stack_pointer, uint64_t largest_bytes);
  uint64_t start_of_holder(uint64_t address) const;

  const MappedRanges& mapped_;
  EventSink& sink_;
  /// Their ends, by their starts.
  absl::btree_map<uint64_t, uint64_t, std::greater<>> large_blocks_;
  /// A faster way to tell that a freed block is none of them.
  absl::flat_hash_set<uint64_t> large_starts_;
  /// Their starts, by their ends.
  absl::btree_map<uint64_t, uint64_t> stacks_;
  std::map<uint64_t, ModuleLoad, std::greater<>> modules_;
};

}  // namespace refprof
