// SPDX-License-Identifier: GPL-2.0-or-later
// Numbers threads in order of appearance, and tells the other parts of each switch.
#include "threads.h"

#include "allocator.h"
#include "regions.h"
#include "ring.h"
#include "stacks.h"

typedef struct {
  Bool has_run;
  UInt number;
  Addr in_stack;
} Thread;

/// Indexed by ThreadId, which Valgrind reuses.
static Thread* threads;
static ThreadId running_id = VG_INVALID_THREADID;
static UInt thread_count;

static void on_thread_runs(ThreadId id, ULong blocks_done) {
  (void)blocks_done;
  if (id == running_id) return;
  running_id = id;
  allocator_switch_thread(id);
  Thread* thread = &threads[id];
  if (!thread->has_run) thread->number = thread_count++;
  if (thread_count > 1) RING_WRITE(kControlThreadSwitch, thread->number);
  if (!thread->has_run) thread->in_stack = stacks_add_thread(id, thread->number == 0);
  thread->has_run = True;
  regions_switch_thread(id);
}

static void on_thread_exit(ThreadId id) {
  stacks_forget(threads[id].in_stack, 1);
  threads[id] = (Thread){0};
  allocator_forget_thread(id);
  regions_forget_thread(id);
  if (id == running_id) running_id = VG_INVALID_THREADID;
}

void threads_keep_only(ThreadId id) {
  for (ThreadId other = 0; other < VG_N_THREADS; ++other) {
    if (other != id && threads[other].has_run) on_thread_exit(other);
  }
  threads[id].number = 0;
  thread_count = 1;
}

void threads_track(void) {
  threads = VG_(calloc)("refprof.threads", VG_N_THREADS, sizeof *threads);
  VG_(track_start_client_code)(on_thread_runs);
  VG_(track_pre_thread_ll_exit)(on_thread_exit);
}
