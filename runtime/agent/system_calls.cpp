// Watches the system calls that a thread makes in the copy. They run as they are.
#include <asm/prctl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/ucontext.h>

#include "agent.h"

namespace refprof::native {
namespace {

Obstacle obstacle_of(uint64_t number, uint64_t first) {
  if (number == SYS_arch_prctl && first == ARCH_SET_GS) return Obstacle::uses_gs;
  if ((number == SYS_seccomp && first <= SECCOMP_SET_MODE_FILTER) ||
      (number == SYS_prctl && first == PR_SET_SECCOMP))
    return Obstacle::uses_seccomp;
  const bool wants_other_tracer = (number == SYS_clone && (first & CLONE_UNTRACED) != 0) ||
                                  (number == SYS_ptrace && first == PTRACE_TRACEME);
  return wants_other_tracer ? Obstacle::uses_ptrace : Obstacle::none;
}

/// Makes the return from a signal handler come back into the copy.
void redirect_return(ThreadState& thread) {
  greg_t& pc = at<ucontext_t>(thread.registers[kRsp]).uc_mcontext.gregs[REG_RIP];
  if (const uint64_t entry = ask(thread, Request::entry, pc)) pc = static_cast<greg_t>(entry);
}

void log_range(ThreadState& thread, bool is_mapped, uint64_t start, uint64_t bytes) {
  log(thread, is_mapped ? RecordKind::mapped : RecordKind::unmapped, Ordering::by_ticket,
      {start, (bytes + 4095) & ~uint64_t{4095}});
}

}  // namespace

bool before_system_call(ThreadState& thread) {
  const uint64_t number = thread.system_call = static_cast<uint32_t>(thread.registers[kRax]);
  announce_accesses(thread);
  thread.step_start_ticks = 0;
  if (const Obstacle found = obstacle_of(number, thread.registers[kRdi]); found != Obstacle::none) {
    ask(thread, Request::give_up, static_cast<uint64_t>(found));
    return false;
  }
  if (number == SYS_rt_sigreturn) redirect_return(thread);
  // Once the call has returned, another thread may be given the same addresses.
  if (number == SYS_munmap && thread.registers[kRdi] % 4096 == 0)
    log_range(thread, false, thread.registers[kRdi], thread.registers[kRsi]);
  return true;
}

void after_system_call(ThreadState& thread) {
  const uint64_t result = thread.registers[kRax];
  if (!changes_address_space(thread.system_call) || result > -uint64_t{4096}) return;
  const uint64_t first = thread.registers[kRdi];
  const uint64_t second = thread.registers[kRsi];
  const uint64_t third = thread.registers[kRdx];
  switch (thread.system_call) {
    case SYS_arch_prctl:
      if (first == ARCH_SET_FS) thread.fs_base = second;
      break;
    case SYS_brk:
      log(thread, RecordKind::program_break, Ordering::by_ticket, {result});
      break;
    case SYS_mmap: {
      log_range(thread, third != PROT_NONE, result, second);
      const uint64_t flags = thread.registers[kR10];
      const bool may_be_module = (third & PROT_EXEC) != 0 && (flags & MAP_ANONYMOUS) == 0;
      if (may_be_module || (flags & MAP_FIXED) != 0)
        ask(thread, Request::remapped, result, second, may_be_module);
      break;
    }
    case SYS_mprotect:
    case SYS_pkey_mprotect:
      if (third != PROT_NONE) log_range(thread, true, first, second);
      [[fallthrough]];
    case SYS_munmap:
      ask(thread, Request::remapped, first, second);
      break;
    case SYS_mremap:
      if (result != first) log_range(thread, false, first, second);
      log_range(thread, true, result, third);
      ask(thread, Request::remapped, first, second);
      if ((thread.registers[kR10] & MREMAP_FIXED) != 0)
        ask(thread, Request::remapped, result, third);
      break;
    default:
      ask(thread, Request::remapped, 0, 0, 1);
  }
}

}  // namespace refprof::native
