// Allots ids from their four ranges, and logs allocations so that their addresses can be found.
#include "program/objects/object_names.h"

#include "base/error.h"

namespace refprof {

namespace {

constexpr uint64_t kLineBytes = 64;

}  // namespace

void ObjectNames::check_room(uint64_t used_ids, const char* what) {
  if (used_ids > kQuarter) fail("the run has more than 2^40 {}, which is the limit", what);
}

void ObjectNames::add_context(AllocationContext context) {
  contexts_.push_back(std::move(context));
  next_in_context_.push_back(0);
}

ObjectId ObjectNames::name_allocation(const Allocation& block) {
  const ContextId context{block.call_stack};
  const uint64_t size_bytes = block.size_bytes;
  if (context >= contexts_.size()) {
    fail("an allocation names call stack {}, which is not defined", block.call_stack);
  }
  ObjectId& next = next_in_context_[context];
  if (next % kBatchIds == 0) {
    next = kHeapIds + context_of_batch_.size() * kBatchIds;
    context_of_batch_.push_back(context);
    check_room(context_of_batch_.size() * kBatchIds, "allocations");
  }
  AllocationContext& counts = contexts_[context];
  ++counts.allocations;
  counts.allocated_bytes += size_bytes;
  counts.least_bytes = std::min(counts.least_bytes, size_bytes);
  counts.most_bytes = std::max(counts.most_bytes, size_bytes);
  counts.in_pool = block.in_pool;
  counts.by_private_call = block.by_private_call;
  allocation_log_.push_back({next, block.start});
  return next++;
}

ObjectId ObjectNames::name_area(const ObjectPlace& first, uint64_t size_bytes) {
  // The shadow map rounds a region out to whole granules, so ids are kept free on both sides.
  constexpr uint64_t kMargin = 8;
  const auto [known, added] =
      area_ids_.try_emplace({first.kind, first.context_or_module, first.address, size_bytes},
                            kAreaIds + area_bytes_ + kMargin);
  if (added) {
    areas_[known->second - kMargin] = {first.kind, first.context_or_module,
                                       first.address - kMargin};
    area_bytes_ += std::min(size_bytes, kQuarter) + 2 * kMargin;
    check_room(area_bytes_, "bytes of distinct stacks and modules");
  }
  return known->second;
}

ObjectId ObjectNames::name_page(uint64_t page) {
  if (page < kOwnIdLimit / kPageBytes) return page * kPageBytes;
  const auto [known, added] = far_page_ids_.try_emplace(page, far_pages_.size());
  if (added) {
    far_pages_.push_back(known->first);
    check_room(far_pages_.size() * kPageBytes, "bytes of touched pages");
  }
  return kFarIds + known->second * kPageBytes;
}

ObjectId ObjectNames::name_line(uint64_t address, ObjectId object) {
  const ObjectId line = name_address(address - address % kLineBytes);
  first_object_of_line_.try_emplace(line, object);
  return line;
}

ObjectPlace ObjectNames::place_of(ObjectId object) const {
  if (is_heap(object)) return {RegionKind::heap, context_of(object)};
  if (object >= kAreaIds) {
    const auto& [first_id, first] = *areas_.lower_bound(object);
    return {first.kind, first.context_or_module, first.address + (object - first_id)};
  }
  if (object < kFarIds) return {.address = object};
  return {.address =
              far_pages_[(object - kFarIds) / kPageBytes] * kPageBytes + object % kPageBytes};
}

size_t ObjectNames::memory_bytes() const {
  constexpr size_t kContextBytes = 300;
  // A hash table is held one and a half times while it grows.
  constexpr size_t kSlotBytes = 26;
  return contexts_.size() * kContextBytes + context_of_batch_.capacity() * sizeof(ContextId) +
         (far_page_ids_.capacity() + first_object_of_line_.capacity()) * kSlotBytes;
}

void ObjectNames::find_heap_objects(absl::flat_hash_map<ObjectId, HeapObject>& objects) {
  uint64_t counter = 0;
  allocation_log_.read([&](std::span<const Logged> block) {
    for (const Logged& logged : block) {
      ++counter;
      const auto wanted = objects.find(logged.object);
      if (wanted != objects.end()) wanted->second = {logged.start, counter};
    }
  });
}

}  // namespace refprof
