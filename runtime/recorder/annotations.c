// SPDX-License-Identifier: GPL-2.0-or-later
// Passes each client request on to the regions or the pools.
#include "annotations.h"

#include "allocator.h"
#include "options.h"
#include "pool_objects.h"
#include "refprof/annotations.h"
#include "regions.h"

static void add_object(Addr pool, Addr start, SizeT size_bytes) {
  // An annotation inside the allocator is ignored, as the call itself is reported.
  if (!allocator_is_running()) pools_allocate(pool, start, size_bytes);
}

Bool annotations_handle(ThreadId thread, UWord* words, UWord* result) {
  (void)thread;
  *result = 0;
  switch (words[0]) {
    case kRefprofStart:
    case kRefprofStop:
      if (obey_region_annotations) regions_set_started(words[0] == kRefprofStart);
      break;
    case kRefprofPoolAlloc:
    case VG_USERREQ__MEMPOOL_ALLOC:
      add_object(words[1], words[2], words[3]);
      break;
    case kRefprofPoolFree:
      pools_free(words[1], words[2], kInnerObjectsEnd);
      break;
    case kRefprofPoolClear:
      pools_destroy(words[1], kInnerObjectsEnd);
      break;
    case VG_USERREQ__CREATE_MEMPOOL:
      pools_create(words[1], words[4]);
      break;
    case VG_USERREQ__MEMPOOL_EXISTS:
      *result = pools_exist(words[1]);
      break;
    case VG_USERREQ__MEMPOOL_FREE:
      pools_free(words[1], words[2], kInnerObjectsStay);
      break;
    case VG_USERREQ__DESTROY_MEMPOOL:
      pools_destroy(words[1], kInnerObjectsStay);
      break;
    case VG_USERREQ__MEMPOOL_TRIM:
      pools_trim(words[1], words[2], words[3]);
      break;
    case VG_USERREQ__MEMPOOL_CHANGE:
      pools_change(words[1], words[2], words[3], words[4]);
      break;
    case VG_USERREQ__MOVE_MEMPOOL:
      pools_rename(words[1], words[2]);
      break;
    case VG_USERREQ__MALLOCLIKE_BLOCK:
      add_object(0, words[1], words[2]);
      break;
    case VG_USERREQ__RESIZEINPLACE_BLOCK:
      pools_change(0, words[1], words[1], words[3]);
      break;
    case VG_USERREQ__FREELIKE_BLOCK:
      pools_free(0, words[1], kInnerObjectsStay);
      break;
    default:
      return False;
  }
  return True;
}
