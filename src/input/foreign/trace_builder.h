// Makes a trace of plain records: it numbers access points, call stacks and threads, batches the
// accesses, and notes what the records lack.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <optional>
#include <string>
#include <vector>

#include "input/trace/event.h"

namespace refprof {

/// Fails if `count` is past the limit. `excess` is such as "there are more than {} threads".
void check_limit(size_t count, size_t limit, std::string_view excess);

class TraceBuilder {
 public:
  static constexpr uint64_t kNoSize = 0;

  explicit TraceBuilder(EventSink& sink);

  void access(uint64_t pc, AccessKind kind, uint64_t address, uint64_t size_bytes,
              bool stack_relative = false) {
    if (size_bytes == kNoSize) {
      ++accesses_without_size_;
      size_bytes = address % 4 == 0 ? 4 : 1;  // So that it never crosses a cache line.
    }
    if (size_bytes > kMaxAccessBytes) refuse_size(size_bytes);
    const AccessPoint point{pc, static_cast<uint32_t>(size_bytes), kind, stack_relative};
    const PointKey key{pc, point.size_bytes << 2 | static_cast<uint32_t>(kind) << 1 |
                               static_cast<uint32_t>(stack_relative)};
    RecentPoint& recent = recent_points_[(pc * 2 + static_cast<uint64_t>(kind)) % kRecentPoints];
    if (PointKey(recent.pc, recent.shape) != key) recent = {pc, key.second, number_of(key, point)};
    batch_[batch_size_++] = {recent.number, address ^ space_bits_};
    if (batch_size_ == kBatchAccesses) flush();
  }
  /// `call` is 0 if it is not known.
  void allocate(uint64_t start, uint64_t size_bytes, uint64_t call);
  void free(uint64_t start) { add(Free{start ^ space_bits_}); }
  void add(const Event& event);

  /// The data addresses that follow are in this address space. The first one keeps its addresses,
  /// and each other one is moved to where no program has memory.
  void enter_address_space(uint64_t id) {
    if (id != space_id_) change_address_space(id);
  }

  /// A number for a thread that has none yet: the wanted one if it is free, else the lowest.
  uint32_t new_thread(uint32_t wanted = 0);
  void switch_thread(uint32_t thread);
  /// The current thread's stack pointer was at this address, so the pages around it are stack.
  void note_stack_pointer(uint64_t address);
  /// The memory of the current thread's stack may now be used for something else.
  void end_stack();

  /// Adds a warning, unless the trace already has the same one.
  void warn(const std::string& sentence);
  /// Marks the trace as cut short. `place` includes the file, and `sign` is what shows the cut.
  void note_cut(const std::string& place, std::string_view sign);
  /// Whether the sink was satisfied after the latest batch.
  bool satisfied() const { return satisfied_; }
  TraceEnd finish(const std::string& name, std::string_view format);

 private:
  static constexpr size_t kBatchAccesses = 4096;
  static constexpr size_t kRecentPoints = 1 << 11;

  /// A PC, and the rest of a point in one word that is never 0.
  using PointKey = std::pair<uint64_t, uint32_t>;
  struct RecentPoint {
    uint64_t pc;
    uint32_t shape;
    uint32_t number;
  };
  struct ThreadStack {
    uint64_t latest_page = 0;
    std::vector<uint64_t> pages;
  };

  uint32_t number_of(const PointKey& key, const AccessPoint& point);
  void change_address_space(uint64_t id);
  void flush();

  EventSink& sink_;
  std::vector<Access> batch_{kBatchAccesses};
  size_t batch_size_ = 0;
  std::vector<RecentPoint> recent_points_{kRecentPoints};
  absl::flat_hash_map<PointKey, uint32_t> points_;
  absl::flat_hash_map<uint64_t, uint32_t> call_stacks_;
  std::vector<bool> thread_is_taken_;
  uint32_t lowest_free_thread_ = 0;
  uint32_t thread_ = 0;
  absl::flat_hash_map<uint32_t, ThreadStack> stacks_;
  absl::flat_hash_set<uint64_t> stack_pages_;
  absl::flat_hash_map<uint64_t, uint64_t> space_numbers_;
  std::optional<uint64_t> space_id_;
  /// The bits that are flipped in each address of the current space.
  uint64_t space_bits_ = 0;
  uint64_t accesses_ = 0;
  uint64_t accesses_without_size_ = 0;
  bool has_pcs_ = false;
  bool knows_stack_ = false;
  bool satisfied_ = false;
  TraceEnd end_;
};

}  // namespace refprof
