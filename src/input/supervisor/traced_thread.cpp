// Holds a signal while its thread is stepped to a mark, and follows the thread into the handler.
#include "input/supervisor/traced_thread.h"

#include <unistd.h>

namespace refprof::native {
namespace {

/// Linux takes away the handler of one of these if it is blocked when an instruction raises it.
constexpr uint64_t kFaults = signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGFPE) |
                             signal_bit(SIGILL) | signal_bit(SIGTRAP) | signal_bit(SIGSYS);
constexpr uint64_t kNeverFatal = signal_bit(SIGCHLD) | signal_bit(SIGURG) | signal_bit(SIGWINCH) |
                                 signal_bit(SIGCONT) | signal_bit(SIGSTOP) | signal_bit(SIGTSTP) |
                                 signal_bit(SIGTTIN) | signal_bit(SIGTTOU);
/// After this many steps any mark will do: the thread may be in a loop that has no safe one.
constexpr int kMaxSteps = 2000;
constexpr uint64_t kAlignmentCheck = 1 << 18;

}  // namespace

void TracedThread::join(Image::Birth birth) {
  Registers registers = tracee_.registers();
  slot_ = process_.image->add_thread(tracee_, registers, birth);
  tracee_.set_registers(registers);
}

void TracedThread::start() {
  is_parked_ = false;
  if (is_wanted() || was_in_copy_ ||
      (slot_ != 0 && process_.image->shared().native_running != NativeRunning::allowed)) {
    Registers registers = tracee_.registers();
    process_.image->enter_copy(slot_, registers);
    tracee_.set_registers(registers);
  }
  resume();
}

void TracedThread::resume(int signal) {
  // Any stop takes back an interrupt that was asked for.
  if (process_.goal != TracedProcess::Goal::none || is_group_stopped_) tracee_.interrupt();
  tracee_.resume(transfer_ ? PTRACE_SYSCALL : PTRACE_CONT, signal);
}

bool TracedThread::is_wanted() const {
  return slot_ != 0 && process_.image->shared().wants_recorded(process_.image->state(slot_));
}

bool TracedThread::is_timed() const {
  const Shared& shared = process_.image->shared();
  const ThreadState& state = process_.image->state(slot_);
  return slot_ != 0 && shared.is_paused && shared.is_started && !state.is_recording &&
         shared.native_running == NativeRunning::allowed &&
         (!shared.choices.has_inside || state.inside_stack_pointer != 0);
}

void TracedThread::tick(bool wakes) {
  constexpr uint32_t kMaxSkippedTicks = 16;
  constexpr uint64_t kLeastSampleNs = 1'000'000;
  const bool must_enter = is_wanted() && !process_.image->state(slot_).is_recording;
  if (!is_timed()) sampled_ns_.reset();
  if ((!must_enter && !is_timed()) || settling_ || is_entering_handler_ || transfer_) return;
  if (wakes && must_enter) return tracee_.interrupt();
  if (ticks_to_skip_ > 0 && --ticks_to_skip_ > 0) return;
  const uint64_t cpu_ns = must_enter ? 0 : tracee_.cpu_ns();
  if (!must_enter && !sampled_ns_) sampled_ns_ = cpu_ns;
  const bool has_run = must_enter || cpu_ns >= *sampled_ns_ + kLeastSampleNs;
  if (has_run && tracee_.is_running()) {
    idle_ticks_ = 0;
    return tracee_.interrupt();
  }
  ticks_to_skip_ = std::min(++idle_ticks_ / 8, kMaxSkippedTicks);
}

void TracedThread::on_interrupt(bool is_group_stop) {
  is_group_stopped_ = is_group_stop;
  Registers registers = tracee_.registers();
  // The trap of a step may be pending, and must be taken first.
  if (settling_) return step(registers);
  if (is_entering_handler_) return tracee_.resume(PTRACE_SINGLESTEP);
  if (process_.goal == TracedProcess::Goal::release && transfer_) {
    std::exchange(transfer_, std::nullopt)->finish(tracee_);
    registers = tracee_.registers();
  }
  if (process_.goal != TracedProcess::Goal::none) {
    if (restart_failed_call(registers)) tracee_.set_registers(registers);
    return settle(registers);
  }
  if (is_group_stop) return tracee_.resume(PTRACE_LISTEN);
  repair_system_call(registers);
  if (slot_ != 0 && is_timed()) sample_time(registers);
  if (!transfer_ && is_wanted() && !process_.image->holds(registers.rip)) {
    Image& image = *process_.image;
    if (image.state(slot_).has_escaped) image.shared().flags |= kRingSkippedCode;
    image.enter_copy(slot_, registers);
    tracee_.set_registers(registers);
  }
  resume();
}

void TracedThread::sample_time(Registers registers) {
  const uint64_t cpu_ns = tracee_.cpu_ns();
  const std::optional<uint64_t> before = std::exchange(sampled_ns_, cpu_ns);
  // An allocator runs in the copy. Other time there is the recorder's own.
  if (const Mark* mark = process_.image->cache().mark_at(registers.rip)) registers.rip = mark->pc;
  if (before && cpu_ns > *before && !process_.image->holds(registers.rip))
    process_.image->log_time(registers, cpu_ns - *before);
}

void TracedThread::repair_system_call(Registers& registers) {
  if (transfer_) return;
  if (restart_failed_call(registers)) return tracee_.set_registers(registers);
  transfer_ = CutTransfer::resume(tracee_, registers);
}

void TracedThread::on_system_call() {
  if (transfer_ && transfer_->on_system_call(tracee_)) transfer_.reset();
  resume();
}

bool TracedThread::is_in(std::string_view set, int signal) const {
  return (std::strtoull(tracee_.status_field(set).c_str(), nullptr, 16) & signal_bit(signal)) != 0;
}

/// Whether a handler will run, or the process will end.
bool TracedThread::has_effect(int signal) const {
  return is_in("SigCgt", signal) ||
         ((signal_bit(signal) & kNeverFatal) == 0 && !is_in("SigIgn", signal));
}

void TracedThread::on_signal() {
  const siginfo_t info = tracee_.signal_info();
  const int signal = info.si_signo;
  if (signal == 0) return;
  Registers registers = tracee_.registers();
  const bool is_fault = (signal_bit(signal) & kFaults) != 0 && info.si_code > 0;
  if (std::exchange(is_entering_handler_, false) && signal == SIGTRAP && is_fault)
    return enter_handler();
  if (settling_ && signal == SIGTRAP && is_fault) return settle(registers);
  if (is_fault && process_.image) return on_fault(info, registers);
  if (settling_) {
    if (signal != SIGSTOP) settling_->postponed.push_back(signal);
    return step(registers, signal == SIGSTOP ? signal : 0);
  }
  if (!is_fault && !has_effect(signal)) {
    // Linux drops such a signal at once, unless the thread is traced.
    repair_system_call(registers);
    return resume(signal);
  }
  if (transfer_) {
    std::exchange(transfer_, std::nullopt)->finish(tracee_);
    registers = tracee_.registers();
  }
  held_ = info;
  settle(registers);
}

void TracedThread::on_fault(siginfo_t info, Registers registers) {
  const CodeCache& cache = process_.image->cache();
  if (const auto after = cache.after_guarded_load(registers.rip)) {
    registers.rip = *after;
    registers.rax = 0;
    tracee_.set_registers(registers);
    return settling_ ? step(registers) : resume();
  }
  const Mark* mark = cache.mark_at(registers.rip);
  if (info.si_signo == SIGBUS && (registers.eflags & kAlignmentCheck) != 0 &&
      cache.holds(registers.rip) && (mark == nullptr || !mark->is_programs_own)) {
    // The program has turned this check on, and the recorder's accesses are not aligned.
    Injection(tracee_, 0).step_without(kAlignmentCheck);
    return settling_ ? step(tracee_.registers()) : resume();
  }
  if (info.si_signo == SIGTRAP && info.si_code == TRAP_TRACE && mark != nullptr) {
    // The program is stepping itself. Its next instruction runs natively, and traps there.
    process_.image->leave_copy(*mark, slot_, registers);
    tracee_.set_registers(registers);
    return resume();
  }
  if (mark != nullptr && reinterpret_cast<uint64_t>(info.si_addr) == registers.rip)
    info.si_addr = reinterpret_cast<void*>(mark->pc);
  // If the thread was being stepped, the fault comes again when the instruction is retried.
  if (!settling_ || mark == nullptr) held_ = info;
  was_in_copy_ = process_.image->holds(registers.rip);
  arrive(mark, registers);
}

void TracedThread::settle(Registers registers) {
  if (!process_.image) return arrive(nullptr, registers);
  Image& image = *process_.image;
  if (!image.holds(registers.rip)) {
    was_in_copy_ = false;
    return arrive(nullptr, registers);
  }
  was_in_copy_ = true;
  const Mark* mark = image.cache().mark_at(registers.rip);
  const bool has_remapped =
      mark != nullptr && mark->follows_system_call && changes_address_space(registers.orig_rax);
  if (mark != nullptr && !has_remapped &&
      (mark->is_safe || mark->is_native || (settling_ && settling_->steps > kMaxSteps))) {
    return arrive(mark, registers);
  }
  if (!settling_) {
    settling_ = Settling{tracee_.blocked_signals()};
    image.state(slot_).blocked_signals = settling_->blocked_signals;
    tracee_.block_signals(~kFaults);
  }
  ++settling_->steps;
  step(registers);
}

/// The agent may take long, so it runs freely, and traps at its end.
void TracedThread::step(const Registers& registers, int signal) {
  const CodeCache& cache = process_.image->cache();
  ThreadState& state = process_.image->state(slot_);
  const bool is_in_agent = cache.is_in_agent(registers.rip);
  state.exit = is_in_agent ? cache.trapping_exit() : cache.plain_exit();
  tracee_.resume(is_in_agent ? PTRACE_CONT : PTRACE_SINGLESTEP, signal);
}

void TracedThread::arrive(const Mark* mark, Registers registers) {
  if (const std::optional<Settling> done = std::exchange(settling_, std::nullopt)) {
    process_.image->state(slot_).exit = process_.image->cache().plain_exit();
    tracee_.block_signals(done->blocked_signals);
    for (const int signal : done->postponed) tgkill(process_.id, tracee_.id(), signal);
  }
  if (mark != nullptr) {
    process_.image->leave_copy(*mark, slot_, registers);
    tracee_.set_registers(registers);
  }
  const std::optional<siginfo_t> info = std::exchange(held_, std::nullopt);
  if (!info) {
    is_parked_ = true;
    return;
  }
  // SIGCONT takes back a request to stop that has not been delivered, as this one has not.
  if (info->si_signo >= SIGTSTP && info->si_signo <= SIGTTOU && was_in_copy_ &&
      (is_in("ShdPnd", SIGCONT) || is_in("SigPnd", SIGCONT))) {
    return process_.goal == TracedProcess::Goal::none ? start() : resume();
  }
  tracee_.set_signal_info(*info);
  is_entering_handler_ =
      slot_ != 0 && process_.goal == TracedProcess::Goal::none && (was_in_copy_ || is_wanted());
  if (!is_entering_handler_) return resume(info->si_signo);
  // A step with a signal stops at the first instruction of its handler.
  tracee_.resume(PTRACE_SINGLESTEP, info->si_signo);
}

void TracedThread::enter_handler() {
  Registers registers = tracee_.registers();
  process_.image->log_signal_stack(registers);
  process_.image->enter_copy(slot_, registers);
  tracee_.set_registers(registers);
  resume();
}

}  // namespace refprof::native
