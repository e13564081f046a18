// Keeps each pool's objects in order of address. Valgrind's requests follow Memcheck's manual.
#include "input/record/pool_objects.h"

#include <valgrind.h>

#include <algorithm>

#include "refprof/annotations.h"

namespace refprof {

bool PoolObjects::obey(std::span<const uint64_t> request, uint32_t call_stack, EventSink& sink) {
  sink_ = &sink;
  const uint64_t number = request[0];
  const bool has_no_pool = number == VG_USERREQ__MALLOCLIKE_BLOCK ||
                           number == VG_USERREQ__FREELIKE_BLOCK ||
                           number == VG_USERREQ__RESIZEINPLACE_BLOCK;
  const uint64_t name = has_no_pool ? 0 : request[1];
  const std::span<const uint64_t> rest = request.subspan(has_no_pool ? 1 : 2);
  const bool creates = number == kRefprofPoolAlloc || number == VG_USERREQ__MEMPOOL_ALLOC ||
                       number == VG_USERREQ__MALLOCLIKE_BLOCK;
  if (creates && rest[0] != 0) {
    Pool& pool = pool_named(name);
    free_object(pool, rest[0], false);
    sink.on_event(pool.objects[rest[0]] = {.start = rest[0],
                                           .size_bytes = rest[1],
                                           .call_stack = call_stack,
                                           .in_pool = true,
                                           .pool = pool.number});
    return true;
  }
  if (number == VG_USERREQ__CREATE_MEMPOOL && name != 0)
    pool_named(name).frees_blocks = (rest[2] & VALGRIND_MEMPOOL_AUTO_FREE) != 0;
  if (!pools_.contains(name)) return false;
  Pool& pool = pools_[name];
  switch (number) {
    case kRefprofPoolFree:
    case VG_USERREQ__MEMPOOL_FREE:
    case VG_USERREQ__FREELIKE_BLOCK:
      free_object(pool, rest[0], number != kRefprofPoolFree);
      break;
    case kRefprofPoolClear:
    case VG_USERREQ__DESTROY_MEMPOOL:
      destroy(name, number != kRefprofPoolClear);
      break;
    case VG_USERREQ__MEMPOOL_TRIM:
      trim(pool, rest[0], rest[1]);
      break;
    case VG_USERREQ__MEMPOOL_CHANGE:
      change_object(pool, rest[0], rest[1], rest[2]);
      break;
    case VG_USERREQ__RESIZEINPLACE_BLOCK:
      change_object(pool, rest[0], rest[0], rest[2]);
      break;
    case VG_USERREQ__MOVE_MEMPOOL:
      if (rest[0] != 0) {
        auto moved = pools_.extract(name);
        destroy(moved.key() = rest[0], true);
        pools_.insert(std::move(moved));
      }
      break;
    default:
      break;
  }
  return false;
}

PoolObjects::Pool& PoolObjects::pool_named(uint64_t name) {
  Pool& pool = pools_[name];
  if (pool.number == 0) pool.number = ++pool_count_;
  return pool;
}

void PoolObjects::end_object(Pool& pool, uint64_t start, bool keeps_inner) {
  if (pool.objects.erase(start) > 0) sink_->on_event(Free{start, true, pool.number, keeps_inner});
}

void PoolObjects::free_object(Pool& pool, uint64_t start, bool keeps_inner) {
  const auto object = pool.objects.find(start);
  if (object == pool.objects.end()) return;
  free_blocks_within(pool, start, start + object->second.size_bytes);
  end_object(pool, start, keeps_inner);
}

void PoolObjects::free_blocks_within(const Pool& pool, uint64_t start, uint64_t end) {
  if (!pool.frees_blocks || !pools_.contains(0)) return;
  Pool& blocks = pools_[0];
  for (auto it = blocks.objects.lower_bound(start);
       it != blocks.objects.end() && it->first < end;) {
    const Allocation& block = (it++)->second;
    if (block.size_bytes <= end - block.start) end_object(blocks, block.start, true);
  }
}

void PoolObjects::change_object(Pool& pool, uint64_t old_start, uint64_t start,
                                uint64_t size_bytes) {
  const auto old = pool.objects.find(old_start);
  if (old == pool.objects.end() || start == 0) return;
  if (start == old_start && size_bytes == old->second.size_bytes) return;
  Allocation object = pool.objects.extract(old).mapped();
  end_object(pool, start, false);
  object.start = start;
  object.size_bytes = size_bytes;
  pool.objects[start] = object;
  object.replaces = old_start;
  sink_->on_event(object);
}

void PoolObjects::trim(Pool& pool, uint64_t start, uint64_t size_bytes) {
  for (auto it = pool.objects.begin(); it != pool.objects.end();) {
    const uint64_t old_start = it->first;
    const uint64_t old_end = old_start + it->second.size_bytes;
    const uint64_t kept_start = std::max(old_start, start);
    const uint64_t kept_end = std::min(old_end, start + size_bytes);
    if (kept_start < kept_end) {
      free_blocks_within(pool, old_start, kept_start);
      free_blocks_within(pool, kept_end, old_end);
      change_object(pool, old_start, kept_start, kept_end - kept_start);
    } else if (old_start - start >= size_bytes) {
      free_object(pool, old_start, true);
    }
    it = pool.objects.upper_bound(old_start);
  }
}

void PoolObjects::destroy(uint64_t name, bool keeps_inner) {
  auto gone = pools_.extract(name);
  if (!gone) return;
  Pool& pool = gone.mapped();
  while (!pool.objects.empty()) end_object(pool, pool.objects.begin()->first, keeps_inner);
}

void PoolObjects::repeat_as_inherited(EventSink& sink) const {
  std::vector<Allocation> all;
  for (const auto& [name, pool] : pools_) {
    for (const auto& [start, object] : pool.objects) all.push_back(object);
  }
  // An object has to come before those that lie inside it.
  std::ranges::sort(
      all, {}, [](const Allocation& it) { return std::tuple(~it.size_bytes, it.pool, it.start); });
  for (Allocation& object : all) {
    object.inherited = true;
    sink.on_event(object);
  }
}

}  // namespace refprof
