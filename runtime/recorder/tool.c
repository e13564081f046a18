// SPDX-License-Identifier: GPL-2.0-or-later
// The Valgrind tool's options and life cycle.
#include "allocator.h"
#include "annotations.h"
#include "blocks.h"
#include "instrument.h"
#include "mappings.h"
#include "modules.h"
#include "options.h"
#include "pool_objects.h"
#include "processes.h"
#include "regions.h"
#include "ring.h"
#include "stacks.h"
#include "threads.h"

Bool keep_stack;
Bool keep_values;
Bool keep_registers;
Bool follow_children;
Bool obey_region_annotations;
const HChar* region_functions[kRegionRoleCount];

static Long meeting_descriptor = -1;
static Long log_descriptor = -1;

static Bool parse_option(const HChar* argument) {
  return VG_INT_CLO(argument, "--meeting-fd", meeting_descriptor) ||
         VG_INT_CLO(argument, "--own-log-fd", log_descriptor) ||
         VG_BOOL_CLO(argument, "--keep-stack", keep_stack) ||
         VG_BOOL_CLO(argument, "--keep-values", keep_values) ||
         VG_BOOL_CLO(argument, "--keep-registers", keep_registers) ||
         VG_BOOL_CLO(argument, "--follow-children", follow_children) ||
         VG_BOOL_CLO(argument, "--region-annotations", obey_region_annotations) ||
         VG_STR_CLO(argument, "--start-at", region_functions[kStartAt]) ||
         VG_STR_CLO(argument, "--stop-at", region_functions[kStopAt]) ||
         VG_STR_CLO(argument, "--inside", region_functions[kInside]);
}

static void print_usage(void) { VG_(printf)("    This tool is started by `refprof record`.\n"); }

/// Valgrind's preload library serves tools that replace functions. Without it, the program maps
/// and touches only what it does natively.
static void cancel_preload(void) {
  static const HChar library[] = "/vgpreload_core-" REFPROF_PLATFORM ".so";
  HChar* list = VG_(getenv)("LD_PRELOAD");
  const HChar* found = list != NULL ? VG_(strstr)(list, library) : NULL;
  if (found == NULL) return;
  const HChar* rest = found + VG_(strlen)(library);
  if (*rest == ':') ++rest;
  VG_(memmove)(list, rest, VG_(strlen)(rest) + 1);
}

static void start(void) {
  processes_track((Int)meeting_descriptor, (Int)log_descriptor);
  cancel_preload();
  allocator_init();
  pools_init();
  blocks_init();
  regions_init();
  modules_init();
  mappings_track();
  stacks_track();
  threads_track();
}

static IRSB* instrument(VgCallbackClosure* closure, IRSB* block, const VexGuestLayout* layout,
                        const VexGuestExtents* extents, const VexArchInfo* host, IRType guest_word,
                        IRType host_word) {
  (void)layout, (void)extents, (void)host, (void)guest_word, (void)host_word;
  return instrument_block(block, closure->readdr);
}

static void finish(Int exit_code) {
  (void)exit_code;
  ring->flags |= kRingFinished;
}

static void describe_tool(void) {
  VG_(details_name)("refprof");
  VG_(details_version)(NULL);
  VG_(details_description)("a recorder of memory references");
  VG_(details_copyright_author)("Licensed under the GNU GPL, version 2 or later.");
  VG_(details_bug_reports_to)("the refprof project");
  VG_(details_avg_translation_sizeB)(300);
  VG_(basic_tool_funcs)(start, instrument, finish);
  VG_(needs_command_line_options)(parse_option, print_usage, print_usage);
  VG_(needs_syscall_wrapper)(processes_before_system_call, processes_after_system_call);
  VG_(needs_client_requests)(annotations_handle);
  VG_(clo_vex_control).guest_chase = False;
}

VG_DETERMINE_INTERFACE_VERSION(describe_tool)
