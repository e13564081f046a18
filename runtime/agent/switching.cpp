// Decides whether a thread is recorded, and whether it goes on in the copy or natively.
#include <asm/prctl.h>
#include <sys/mman.h>

#include "agent.h"

namespace refprof::native {
namespace {

constexpr uint64_t kAccessesPerSample = 64 << 10;

void count_towards_burst(ThreadState& thread, uint64_t accesses) {
  constexpr uint64_t kLeastTimedAccesses = 4096;
  Shared& shared = *thread.shared;
  if (thread.step_start_ticks != 0 && accesses >= kLeastTimedAccesses) {
    const uint64_t ticks = __builtin_ia32_rdtsc() - thread.step_start_ticks;
    shared.step_ticks[shared.step_count++ % shared.step_ticks.size()] =
        static_cast<uint32_t>(ticks * 1024 / accesses);
  }
  if ((shared.accesses_in_burst += accesses) < shared.burst_accesses || shared.is_paused) return;
  ask(thread, Request::end_burst);
  if (shared.is_paused) alert_threads(thread);
}

}  // namespace

void end_step(ThreadState& thread, uint64_t pc) {
  if (!thread.is_recording) return;
  const uint64_t accesses = (thread.cursor - thread.step_start) / kRingAccessBytes;
  thread.step_start = thread.cursor;
  if (thread.shared->has_bursts) count_towards_burst(thread, accesses);
  thread.unsampled_accesses += accesses;
  if (thread.unsampled_accesses < kAccessesPerSample) return;
  log_sample(thread, pc, thread.unsampled_accesses);
  thread.unsampled_accesses = 0;
}

void follow_schedule(ThreadState& thread) {
  const Shared& shared = *thread.shared;
  const bool is_wanted = shared.wants_recorded(thread) && !shared.has_lost_supervisor();
  if (is_wanted == thread.is_recording) return;
  if (!is_wanted) {
    log(thread, RecordKind::gap, Ordering::before_next_ticket, {});
    // A region's calls may each be shorter than a step.
    thread.shared->accesses_in_burst += (thread.cursor - thread.step_start) / kRingAccessBytes;
  } else if (shared.has_bursts && shared.accesses_in_burst >= shared.burst_accesses) {
    count_towards_burst(thread, 0);
  }
  // The first thread may have been given its thread-local storage while it ran natively.
  if (thread.fs_base == 0)
    system_call(SYS_arch_prctl, ARCH_GET_FS, address_of(&thread.fs_base), 0, 0);
  begin_step(thread, is_wanted && !shared.is_paused);
}

bool can_run_natively(ThreadState& thread) {
  Shared& shared = *thread.shared;
  for (uint64_t mapped = 0; shared.native_running == NativeRunning::unprepared || mapped != 0;) {
    const uint64_t place = ask(thread, Request::allow_native, mapped);
    if (place == 0) break;
    mapped = system_call(SYS_mmap, place, kDetourBytes, PROT_READ | PROT_EXEC,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  }
  return shared.native_running == NativeRunning::allowed;
}

void alert_threads(const ThreadState& thread) {
  const uint64_t file_start = thread.self - area_of(thread.slot).offset;
  for (uint32_t slot = 1; slot < thread.shared->slot_count; ++slot) {
    if (slot == thread.slot) continue;
    auto& other = at<volatile ThreadState>(file_start + area_of(slot).offset);
    other.limit = 0;
    other.minus_limit = 0;
  }
}

bool should_leave(ThreadState& thread) {
  const Shared& shared = *thread.shared;
  if (shared.has_lost_supervisor()) return true;
  if (thread.is_recording || variant_of(thread) == kInAllocator) return false;
  return shared.is_ending || can_run_natively(thread);
}

void leave_to(ThreadState& thread, uint64_t pc) {
  thread.target = pc;
  thread.resume = thread.shared->stubs.leave;
}

void look_up(ThreadState& thread, uint64_t pc) {
  thread.target = pc;
  thread.resume = thread.shared->stubs.look_up[variant_of(thread)];
}

void watch_stack(ThreadState& thread) {
  constexpr uint64_t kNever = uint64_t{1} << 62;
  uint64_t watched = thread.inside_stack_pointer != 0 ? thread.inside_stack_pointer : kNever;
  if (variant_of(thread) == kInAllocator) {
    // A signal handler that interrupts the call may have its own stack, above it.
    const uint64_t now = thread.registers[kRsp];
    watched = now > thread.call.stack_pointer ? now + 8 : thread.call.stack_pointer;
  }
  thread.minus_watched = -(watched + 1);
}

}  // namespace refprof::native
