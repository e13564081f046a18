// Hands out object ids, and tells what an id stands for even after the object is freed. Each
// context draws its heap ids in batches, so the batch tells the context and no table of objects is
// needed.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <vector>

#include "base/spool.h"
#include "input/trace/event.h"
#include "program/objects/address_space.h"

namespace refprof {

/// A call stack that allocates.
struct AllocationContext {
  /// From the call of the allocator outwards.
  std::vector<PcId> calls;
  /// See CallStack.
  std::vector<uint64_t> stack_offsets;
  uint64_t allocations = 0;
  uint64_t allocated_bytes = 0;
  uint64_t least_bytes = UINT64_MAX;
  uint64_t most_bytes = 0;
  /// The call annotates a block of the program's own pool, and does not go to the allocator.
  bool in_pool = false;
  /// See Allocation.
  bool by_private_call = false;
};

/// What an ObjectId stands for.
struct ObjectPlace {
  RegionKind kind = RegionKind::none;
  /// The context of a heap object, or the module of a global.
  uint32_t context_or_module = 0;
  /// The offset of a global; the address of anything else that is not on the heap.
  uint64_t address = 0;
};

struct HeapObject {
  uint64_t start = 0;
  /// Counts the run's allocations from 1.
  uint64_t counter = 0;
};

class ObjectNames {
 public:
  static constexpr ObjectId kBatchIds = 1024;

  void add_context(AllocationContext context);
  ObjectId name_allocation(const Allocation& block);
  /// Counts allocations that get no ids.
  void count_unnamed(ContextId context, uint64_t allocations, uint64_t bytes) {
    contexts_[context].allocations += allocations;
    contexts_[context].allocated_bytes += bytes;
  }
  /// The id of the first byte of a stack or module; `first` is the place of that byte.
  ObjectId name_area(const ObjectPlace& first, uint64_t size_bytes);
  /// The id of an address in no region. A low address is its own id. The pages of higher ones are
  /// numbered as they are first touched, so their ids do not depend on where the kernel put them.
  ObjectId name_address(uint64_t address) {
    const uint64_t page = address / kPageBytes;
    RecentPage& recent = recent_pages_[page % kRecentPages];
    if (recent.page != page) recent = {page, name_page(page)};
    return recent.first_id + address % kPageBytes;
  }
  /// The id of the cache line at `address`, where `object` lies.
  ObjectId name_line(uint64_t address, ObjectId object);

  /// For a line, the object that was first touched in it; else the object itself.
  ObjectId object_behind(ObjectId object) const {
    if (first_object_of_line_.empty()) return object;
    const auto line = first_object_of_line_.find(object);
    return line == first_object_of_line_.end() ? object : line->second;
  }
  static bool is_heap(ObjectId object) { return object >= kHeapIds; }
  /// Whether the object lies in no heap block, stack or module.
  static bool is_plain_address(ObjectId object) { return object < kAreaIds; }
  /// The number of its batch, and its place in that batch. Both count from 0 without gaps.
  static std::pair<size_t, size_t> place_in_batch(ObjectId heap_object) {
    return {(heap_object - kHeapIds) / kBatchIds, heap_object % kBatchIds};
  }
  size_t batch_count() const { return context_of_batch_.size(); }
  static ObjectId first_in_batch(size_t batch) { return kHeapIds + batch * kBatchIds; }
  ContextId context_of(ObjectId heap_object) const {
    return context_of_batch_[place_in_batch(heap_object).first];
  }
  /// Maps many objects of one origin to one id, so that a table of counts by object stays small.
  ObjectId stand_in_for(ObjectId object) const {
    object = object_behind(object);
    if (is_heap(object)) return object - object % kBatchIds;
    return object >= kAreaIds ? object : kFarIds - 1;
  }
  ObjectPlace place_of(ObjectId object) const;
  /// Fills in the value of each key that is a heap id, in one pass over the log of allocations.
  void find_heap_objects(absl::flat_hash_map<ObjectId, HeapObject>& objects);

  const std::vector<AllocationContext>& contexts() const { return contexts_; }
  /// For each context, an id that is above all its past ids and at or below all its future ones.
  const std::vector<ObjectId>& next_ids() const { return next_in_context_; }
  size_t memory_bytes() const;

 private:
  // The ids form four equal ranges: near addresses, far ones, stacks and modules, and the heap.
  static constexpr ObjectId kQuarter = ObjectId{1} << (kObjectBits - 2);
  static constexpr ObjectId kFarIds = kQuarter;
  static constexpr ObjectId kAreaIds = 2 * kQuarter;
  static constexpr ObjectId kHeapIds = 3 * kQuarter;

  static constexpr uint64_t kOwnIdLimit = uint64_t{1} << 37;
  static constexpr uint64_t kPageBytes = 4096;
  static constexpr size_t kRecentPages = 1 << 13;

  static void check_room(uint64_t used_ids, const char* what);
  /// The id of the page's first byte.
  [[gnu::noinline]] ObjectId name_page(uint64_t page);

  struct RecentPage {
    uint64_t page = 0;
    ObjectId first_id = 0;
  };

  struct Logged {
    ObjectId object;
    uint64_t start;
  };

  std::vector<AllocationContext> contexts_;
  std::vector<ObjectId> next_in_context_;
  std::vector<ContextId> context_of_batch_;
  Spool<Logged> allocation_log_;

  std::map<ObjectId, ObjectPlace, std::greater<>> areas_;
  absl::flat_hash_map<std::tuple<RegionKind, uint32_t, uint64_t, uint64_t>, ObjectId> area_ids_;
  uint64_t area_bytes_ = 0;

  std::vector<RecentPage> recent_pages_{kRecentPages};
  absl::flat_hash_map<uint64_t, uint64_t> far_page_ids_;
  std::vector<uint64_t> far_pages_;
  absl::flat_hash_map<ObjectId, ObjectId> first_object_of_line_;
};

}  // namespace refprof
