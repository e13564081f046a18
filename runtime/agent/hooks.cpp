// What happens at the start of an allocator or of a region's function, and at an annotation.
#include <valgrind.h>

#include "agent.h"
#include "refprof/annotations.h"

namespace refprof::native {
namespace {

void set_started(ThreadState& thread, bool is_started) {
  Shared& shared = *thread.shared;
  if (shared.is_started.exchange(is_started) == is_started || !has_had_company(thread)) return;
  alert_threads(thread);
  if (is_started) ask(thread, Request::start_region);
}

void enter_region_function(ThreadState& thread, uint8_t roles) {
  Shared& shared = *thread.shared;
  const uint64_t entered = uint64_t{kRingEnteredFunction} * roles;
  if ((shared.flags & entered) != entered) shared.flags |= entered;
  if ((roles & 1 << kInside) != 0 && thread.inside_stack_pointer == 0) {
    thread.inside_stack_pointer = thread.registers[kRsp];
    thread.inside_return_address = at<uint64_t>(thread.inside_stack_pointer);
  }
  // A function that has both roles takes them in turn.
  const bool was_started = shared.is_started;
  if ((roles & 1 << (was_started ? kStopAt : kStartAt)) != 0) set_started(thread, !was_started);
}

void obey_annotation(ThreadState& thread, uint64_t end) {
  const uint64_t* words = &at<uint64_t>(thread.registers[kRax]);
  const uint64_t request = words[0];
  if (request == kRefprofStart || request == kRefprofStop) {
    if (!thread.shared->choices.obeys_annotations) return;
    thread.shared->flags |= kRingRanAnnotation;
    return set_started(thread, request == kRefprofStart);
  }
  const bool is_own = request >= kRefprofPoolAlloc && request <= kRefprofPoolClear;
  if (!is_own &&
      (request < VG_USERREQ__MALLOCLIKE_BLOCK || request > VG_USERREQ__RESIZEINPLACE_BLOCK))
    return;
  const bool allocates = request == kRefprofPoolAlloc || request == VG_USERREQ__MEMPOOL_ALLOC ||
                         request == VG_USERREQ__MALLOCLIKE_BLOCK;
  // An annotation inside the allocator is ignored, as the call itself is logged.
  if (allocates && variant_of(thread) == kInAllocator) return;
  const uint64_t call_stack =
      allocates ? note_call_stack(thread, {end - 1, thread.registers[kRsp], thread.registers[kRbp]})
                : 0;
  log(thread, RecordKind::annotation, Ordering::by_ticket,
      {call_stack, request, words[1], words[2], words[3], is_own ? 0 : words[4]});
}

/// A block that is freed between bursts needs nothing more, so the allocator can do that natively.
bool frees_natively(ThreadState& thread, const HookSite& site) {
  if (site.hook.allocator.action != kFreesBlock || site.trampoline == 0 || thread.is_recording)
    return false;
  thread.target = 0;
  leave_allocator(thread);
  return true;
}

}  // namespace

void check_inside(ThreadState& thread) {
  const uint64_t call = thread.inside_stack_pointer;
  if (call != 0 && (thread.registers[kRsp] > call ||
                    refprof_guarded_load(call) != thread.inside_return_address)) {
    thread.inside_stack_pointer = 0;
  }
}

void run_hook(ThreadState& thread, const HookSite& site) {
  const Hook& hook = site.hook;
  if (site.trampoline != 0) check_inside(thread);
  if (hook.region_roles != 0) enter_region_function(thread, hook.region_roles);
  if (hook.is_annotation) obey_annotation(thread, site.key.pc + kAnnotationBytes);
  if (hook.is_loader_event) {
    // Other threads may be running natively, and must not miss the new module's hooks.
    const bool has_detours = thread.shared->native_running == NativeRunning::allowed;
    ask(thread, Request::remapped, 0, 0, 1);
    if (has_detours) can_run_natively(thread);
  }
  follow_schedule(thread);
  if (hook.allocator.action != kNotAllocator) enter_allocator(thread, hook.allocator);
  if (site.trampoline != 0 && (frees_natively(thread, site) || should_leave(thread)))
    return leave_to(thread, site.trampoline);
  if (site.key.variant == kInProgram) watch_stack(thread);
  thread.resume = site.resume[variant_of(thread)];
}

}  // namespace refprof::native
