// Does what a site calls for, and chooses where the thread goes on.
#include "agent.h"

#include <csignal>

namespace refprof::native {
namespace {

/// The thread goes on where it is, unless it should now run natively.
void consider_leaving(ThreadState& thread, const Site& site) {
  follow_schedule(thread);
  if (site.may_leave && should_leave(thread)) leave_to(thread, site.key.pc);
}

void go_to_fragment(ThreadState& thread, Request request, FragmentKey key) {
  thread.resume = ask(thread, request, bits_of(key));
  if (thread.resume == 0) leave_to(thread, key.pc);
}

void enter(ThreadState& thread, const Site& site) {
  // A signal handler on a stack of its own says nothing about the call that it has interrupted.
  if (!thread.is_recording) check_inside(thread);
  thread.has_escaped = false;
  thread.step_start_ticks = 0;
  watch_stack(thread);
  look_up(thread, site.key.pc);
  consider_leaving(thread, site);
}

void return_from_watched(ThreadState& thread) {
  if (variant_of(thread) == kInAllocator) leave_allocator(thread);
  if (thread.registers[kRsp] > thread.inside_stack_pointer) thread.inside_stack_pointer = 0;
  watch_stack(thread);
  follow_schedule(thread);
  should_leave(thread) ? leave_to(thread, thread.target) : look_up(thread, thread.target);
}

void escape(ThreadState& thread, uint64_t pc) {
  begin_step(thread, false);
  thread.call.stack_pointer = 0;
  thread.has_escaped = true;
  leave_to(thread, pc);
}

void note_stack_move(ThreadState& thread) {
  if (thread.last_stack_move == thread.registers[kRsp]) return;
  thread.last_stack_move = thread.registers[kRsp];
  log(thread, RecordKind::stack_move, Ordering::before_next_ticket, {thread.last_stack_move});
}

void dispatch(ThreadState& thread, const Site& site) {
  switch (site.kind) {
    case SiteKind::enter:
      return enter(thread, site);
    case SiteKind::limit:
      end_step(thread, site.key.pc);
      begin_step(thread, thread.is_recording);
      return consider_leaving(thread, site);
    case SiteKind::missing:
      return go_to_fragment(thread, Request::translate, site.key);
    case SiteKind::stale:
      return go_to_fragment(thread, Request::translate_again, site.key);
    case SiteKind::missing_target:
      // Such a target is no address, and the fault is the program's own.
      if (thread.target >> 47 != 0) return escape(thread, thread.target);
      return go_to_fragment(thread, Request::translate_target, {thread.target, site.key.variant});
    case SiteKind::hook:
      return run_hook(thread, static_cast<const HookSite&>(site));
    case SiteKind::before_system_call:
      if (!before_system_call(thread)) look_up(thread, site.key.pc);
      if (thread.shared->has_lost_supervisor()) leave_to(thread, site.key.pc);
      return;
    case SiteKind::after_system_call:
      after_system_call(thread);
      return consider_leaving(thread, site);
    case SiteKind::escape:
      return escape(thread, site.key.pc);
    case SiteKind::obstacle:
      // It asks again and again, until the supervisor has taken it out of the copy.
      ask(thread, Request::give_up, static_cast<uint64_t>(site.obstacle));
      if (thread.shared->has_lost_supervisor()) leave_to(thread, site.key.pc);
      return;
    case SiteKind::watched_return:
      return return_from_watched(thread);
    case SiteKind::atomic:
      // Another thread may go on to free what this one has used so far.
      if (has_had_company(thread)) announce_accesses(thread);
      return;
    case SiteKind::stack_move:
      return note_stack_move(thread);
    case SiteKind::string:
    case SiteKind::masked:
    case SiteKind::gather:
      return add_wide_accesses(thread, static_cast<const WideSite&>(site));
  }
}

}  // namespace

extern "C" [[gnu::used]] void refprof_agent_main(ThreadState& thread, const Site& site) {
  thread.resume = site.resume[site.key.variant];
  dispatch(thread, site);
  const Shared& shared = *thread.shared;
  if (!shared.has_lost_supervisor() || thread.exit == shared.stubs.plain_exit) return;
  // The supervisor died while it waited for this thread.
  thread.exit = shared.stubs.plain_exit;
  system_call(SYS_rt_sigprocmask, SIG_SETMASK, address_of(&thread.blocked_signals), 0, 8);
}

}  // namespace refprof::native
