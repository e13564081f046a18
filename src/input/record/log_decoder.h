// Turns the records of the native recorder into the events of a trace.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <set>

#include "abi/log_records.h"
#include "input/record/pool_objects.h"
#include "input/record/stack_finder.h"
#include "input/record/word_tokens.h"

namespace refprof {

/// What a forked child starts with.
struct Heritage {
  std::vector<CallStack> call_stacks;
  absl::btree_map<uint64_t, std::pair<uint64_t, uint32_t>> size_and_call_stack_by_start;
  PoolObjects pools;
};

class LogDecoder {
 public:
  struct Family {
    /// Is called at a fork, with the number of the child's image. If it is not set, nothing is kept
    /// for children.
    std::function<void(uint64_t image, const Heritage&)> bequeath;
    std::optional<Heritage> inherited;
  };

  LogDecoder(EventSink& sink, bool has_values, Family family, std::function<bool()> wants_more)
      : sink_(sink),
        has_values_(has_values),
        family_(std::move(family)),
        wants_more_(std::move(wants_more)) {}

  void on_accesses(uint32_t slot, std::span<const Access> accesses);
  /// Slot 0 is the supervisor. Returns false if the record makes no sense.
  [[nodiscard]] bool on_record(uint32_t slot, native::RecordKind kind,
                               std::span<const uint64_t> words);
  bool wants_more() const { return wants_more_(); }

  const std::vector<std::string>& unreadable_modules() const { return unreadable_modules_; }
  bool has_pool_objects() const { return has_pool_objects_; }

 private:
  struct Thread {
    /// It gets one with its first event.
    std::optional<uint32_t> number;
    uint64_t first_stack_pointer = 0;
  };

  void switch_to(uint32_t slot);
  void on_heap_record(uint32_t slot, native::RecordKind kind, std::span<const uint64_t> words);
  void on_process_record(native::RecordKind kind, std::span<const uint64_t> words);
  void allocate(std::span<const uint64_t> words);
  void free(uint64_t start);
  uint32_t call_stack_of(uint64_t hash);
  void define(CallStack stack);
  void inherit(Heritage heritage);
  void move_break(uint64_t end);

  EventSink& sink_;
  bool has_values_;
  Family family_;
  std::function<bool()> wants_more_;

  absl::flat_hash_map<uint64_t, Thread> threads_;
  uint32_t current_slot_ = 0;
  uint32_t current_thread_ = 0;
  uint32_t thread_count_ = 0;
  bool has_accesses_since_gap_ = false;

  /// By access point.
  std::vector<uint8_t> is_value_;
  std::vector<Access> filtered_;
  MappedRanges mapped_;
  uint64_t program_break_ = 0;
  StackFinder stacks_{mapped_, sink_};
  WordTokens tokens_;

  Heritage own_;
  absl::flat_hash_map<uint64_t, uint32_t> call_stacks_by_hash_;
  uint32_t call_stack_count_ = 0;
  /// It is reused, for the sake of its hints.
  Event allocation_ = Allocation();
  /// By slot: the block that an unfinished realloc may have let go.
  absl::flat_hash_map<uint32_t, uint64_t> doubtful_blocks_;
  /// The blocks in heaps of mimalloc.
  absl::flat_hash_map<uint64_t, uint64_t> heap_of_block_;
  std::set<std::pair<uint64_t, uint64_t>> heaps_and_blocks_;
  std::vector<std::string> unreadable_modules_;
  bool has_pool_objects_ = false;
};

}  // namespace refprof
