// SPDX-License-Identifier: GPL-2.0-or-later
// Keeps each announced pool's objects in order of address, and reports every change.
#include "pool_objects.h"

#include "call_stacks.h"
#include "ring.h"

typedef struct {
  /// The key is the pool's name.
  VgHashNode node;
  /// The number stays when the name changes, and tells objects with one start apart in the trace.
  UInt number;
  /// The end of an object frees the MALLOCLIKE blocks inside it.
  Bool frees_blocks;
} Pool;

typedef struct {
  UInt pool_number;
  Addr start;
  SizeT size_bytes;
  UInt call_stack;
} PoolObject;

static VgHashTable* pools;
static UInt pool_count;
static OSet* objects;

static Word compare_objects(const void* key, const void* element) {
  const PoolObject* left = key;
  const PoolObject* right = element;
  if (left->pool_number != right->pool_number) {
    return left->pool_number < right->pool_number ? -1 : 1;
  }
  return left->start < right->start ? -1 : left->start > right->start;
}

static Pool* find_pool(Addr name) { return VG_(HT_lookup)(pools, name); }

static Pool* find_or_add_pool(Addr name) {
  Pool* pool = find_pool(name);
  if (pool != NULL) return pool;
  pool = VG_(malloc)("refprof.pool", sizeof *pool);
  *pool = (Pool){.node.key = name, .number = ++pool_count};
  VG_(HT_add_node)(pools, pool);
  return pool;
}

/// The pool may be NULL, and so may the result.
static PoolObject* object_at(const Pool* pool, Addr start) {
  return pool != NULL ? VG_(OSetGen_Lookup)(objects, &(PoolObject){pool->number, start}) : NULL;
}

/// Returns the first object at or after the address. The pool and the result may be NULL.
static PoolObject* object_from(const Pool* pool, Addr address) {
  if (pool == NULL) return NULL;
  VG_(OSetGen_ResetIterAt)(objects, &(PoolObject){pool->number, address});
  PoolObject* object = VG_(OSetGen_Next)(objects);
  return object != NULL && object->pool_number == pool->number ? object : NULL;
}

static void report_object(const PoolObject* object, ULong flags, Addr replaced) {
  RING_WRITE(kControlPoolAllocation, object->start, object->size_bytes,
             object->call_stack | flags << kBlockFlagShift, object->pool_number, replaced);
}

static void end_object(const PoolObject* object, InnerObjects inner) {
  RING_WRITE(kControlPoolFree, object->start, object->pool_number, inner == kInnerObjectsStay);
  VG_(OSetGen_FreeNode)(objects, VG_(OSetGen_Remove)(objects, object));
}

/// For a range that an object of the pool gives up.
static void free_blocks_within(const Pool* pool, Addr start, Addr end) {
  if (!pool->frees_blocks) return;
  for (const PoolObject* block; (block = object_from(find_pool(0), start)) && block->start < end;) {
    start = block->start + 1;
    if (block->size_bytes <= end - block->start) end_object(block, kInnerObjectsStay);
  }
}

static void free_object(const Pool* pool, const PoolObject* object, InnerObjects inner) {
  free_blocks_within(pool, object->start, object->start + object->size_bytes);
  end_object(object, inner);
}

static void change_object(const Pool* pool, PoolObject* object, Addr start, SizeT size_bytes) {
  const Addr old_start = object->start;
  if (start == old_start && size_bytes == object->size_bytes) return;
  const PoolObject* displaced = start != old_start ? object_at(pool, start) : NULL;
  if (displaced != NULL) end_object(displaced, kInnerObjectsEnd);
  VG_(OSetGen_Remove)(objects, object);
  object->start = start;
  object->size_bytes = size_bytes;
  VG_(OSetGen_Insert)(objects, object);
  report_object(object, 0, old_start);
}

void pools_init(void) {
  pools = VG_(HT_construct)("refprof.pools");
  objects = VG_(OSetGen_Create_With_Pool)(0, compare_objects, VG_(malloc), "refprof.objects",
                                          VG_(free), 1000, sizeof(PoolObject));
}

void pools_create(Addr pool, UWord flags) {
  if (pool != 0) find_or_add_pool(pool)->frees_blocks = (flags & VALGRIND_MEMPOOL_AUTO_FREE) != 0;
}

Bool pools_exist(Addr pool) { return pool != 0 && find_pool(pool) != NULL; }

void pools_destroy(Addr pool, InnerObjects inner) {
  Pool* gone = VG_(HT_remove)(pools, pool);
  if (gone == NULL) return;
  for (const PoolObject* object; (object = object_from(gone, 0)) != NULL;) {
    end_object(object, inner);
  }
  VG_(free)(gone);
}

void pools_rename(Addr old_name, Addr new_name) {
  Pool* pool = new_name != 0 ? VG_(HT_remove)(pools, old_name) : NULL;
  if (pool == NULL) return;
  pools_destroy(new_name, kInnerObjectsStay);
  pool->node.key = new_name;
  VG_(HT_add_node)(pools, pool);
}

void pools_allocate(Addr pool, Addr start, SizeT size_bytes) {
  if (start == 0) return;
  pools_free(pool, start, kInnerObjectsEnd);
  PoolObject* object = VG_(OSetGen_AllocNode)(objects, sizeof *object);
  *object = (PoolObject){find_or_add_pool(pool)->number, start, size_bytes, call_stacks_here()};
  VG_(OSetGen_Insert)(objects, object);
  ring->flags |= kRingFoundAllocator;
  report_object(object, 0, 0);
}

void pools_free(Addr pool, Addr start, InnerObjects inner) {
  const Pool* owner = find_pool(pool);
  const PoolObject* object = object_at(owner, start);
  if (object != NULL) free_object(owner, object, inner);
}

void pools_change(Addr pool, Addr old_start, Addr start, SizeT size_bytes) {
  const Pool* owner = find_pool(pool);
  PoolObject* object = object_at(owner, old_start);
  if (object != NULL && start != 0) change_object(owner, object, start, size_bytes);
}

void pools_trim(Addr pool, Addr start, SizeT size_bytes) {
  const Pool* owner = find_pool(pool);
  Addr next = 0;
  for (PoolObject* object; (object = object_from(owner, next)) != NULL;) {
    const Addr old_end = object->start + object->size_bytes;
    const Addr kept_start = VG_MAX(object->start, start);
    const Addr kept_end = VG_MIN(old_end, start + size_bytes);
    next = object->start + 1;
    if (kept_start < kept_end) {
      free_blocks_within(owner, object->start, kept_start);
      free_blocks_within(owner, kept_end, old_end);
      change_object(owner, object, kept_start, kept_end - kept_start);
    } else if (object->start - start >= size_bytes) {
      free_object(owner, object, kInnerObjectsStay);
    }
  }
}

static Int compare_outer_first(const void* first, const void* second) {
  const PoolObject* left = first;
  const PoolObject* right = second;
  if (left->size_bytes != right->size_bytes) return left->size_bytes > right->size_bytes ? -1 : 1;
  return (Int)compare_objects(left, right);
}

void pools_report_inherited(void) {
  XArray* all = VG_(newXA)(VG_(malloc), "refprof.inherited", VG_(free), sizeof(PoolObject));
  VG_(OSetGen_ResetIter)(objects);
  for (const PoolObject* it; (it = VG_(OSetGen_Next)(objects)) != NULL;) VG_(addToXA)(all, it);
  // An object has to be reported before those that lie inside it.
  VG_(setCmpFnXA)(all, compare_outer_first);
  VG_(sortXA)(all);
  for (Word i = 0; i < VG_(sizeXA)(all); ++i) {
    report_object(VG_(indexXA)(all, i), kBlockInherited, 0);
  }
  VG_(deleteXA)(all);
}
