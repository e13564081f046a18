// Follows the births and execs in a family, and starts and ends the recording of each process.
#include <linux/sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "abi/privileges.h"
#include "base/bytes.h"
#include "base/error.h"
#include "input/supervisor/supervisor.h"

namespace refprof::native {
namespace {

using Goal = TracedProcess::Goal;

constexpr uint64_t kCodeSegment64 = 0x33;

/// All are set if they cannot be read.
uint64_t clone_flags(Tracee parent) {
  const Registers call = parent.registers();
  if (call.orig_rax == SYS_clone) return call.rdi;
  if (call.orig_rax == SYS_clone3) return parent.word_at(call.rdi + offsetof(clone_args, flags));
  return call.orig_rax == SYS_vfork ? CLONE_VM : 0;
}

/// Linux withholds a program's privileges if it is traced at its exec. So that exec is made again,
/// once the thread has been let go.
void prepare_second_exec(Tracee thread) {
  std::error_code error;
  const std::string path = std::filesystem::read_symlink(thread.proc_path("exe"), error);
  Registers call = thread.registers();
  if (error || call.cs != kCodeSegment64 || geteuid() == 0 || !is_privileged(path.c_str())) return;
  const ProcessMemory memory(thread);
  call.rip = find_system_call(MemoryMap(thread), memory);
  call.rax = SYS_execve;
  call.rdi = call.rsp - path.size() - 1;
  call.rsi = call.rsp + 8;
  call.rdx = call.rsi + 8 * (thread.word_at(call.rsp) + 1);
  if (memory.write(call.rdi, {path.c_str(), path.size() + 1})) thread.set_registers(call);
}

}  // namespace

void Supervisor::notify(const Notice& notice, std::string_view text, int descriptor) {
  const std::string message = std::string(bytes_of(notice)).append(text.substr(0, kMaxNoticeText));
  is_leaving_ |= !send_message(kSupervisorSocket, message, descriptor);
}

void Supervisor::on_birth(TracedThread& parent) {
  const Tracee child(parent.tracee().event_thread());
  int status = 0;
  if (const auto early = early_stops_.extract(child.id())) {
    status = early.mapped();
  } else if (child.id() == 0 || waitpid(child.id(), &status, __WALL) < 0) {
    return;
  }
  if (!WIFSTOPPED(status) || status >> 16 == PTRACE_EVENT_EXIT) return child.resume(PTRACE_CONT);

  TracedProcess& process = parent.process();
  Registers registers = child.registers();
  if (process.image) {
    if (const Mark* mark = process.image->cache().mark_at(registers.rip))
      process.image->leave_copy(*mark, 0, registers);
    if (process.image->is_state(registers.gs_base))
      registers.gs_base = process.image->address_of_state(0);
    child.set_registers(registers);
  }
  if (child.status_field("Tgid") == std::to_string(child.id()))
    return on_fork(parent, child, (clone_flags(parent.tracee()) & CLONE_VM) != 0);
  TracedThread& thread = add_thread(child.id(), process);
  if (process.image) thread.join(Image::Birth::by_clone);
  thread.start();
}

/// A child that shares its parent's memory has the detours too, and passes them by.
void Supervisor::on_fork(TracedThread& parent, Tracee child, bool shares_memory) {
  Image* const image = parent.process().image.get();
  if (image != nullptr) image->shared().flags |= kRingForked;
  if (image != nullptr && !shares_memory && image->remove_from(child, true)) {
    Registers registers = child.registers();
    if (image->is_state(registers.gs_base)) registers.gs_base = 0;
    child.set_registers(registers);
  }
  if (!family_.order.follows_children || is_leaving_) return child.resume(PTRACE_DETACH);
  TracedProcess& process = processes_[child.id()] = {child.id()};
  TracedThread& thread = add_thread(child.id(), process);
  if (shares_memory || image == nullptr) return thread.resume();
  record(process, &parent);
}

void Supervisor::on_exec(TracedThread& thread) {
  TracedProcess& process = thread.process();
  const Tracee tracee = thread.tracee();
  const std::string program = tracee.proc_path("exe");
  const bool is_followed = (image_count_ == 0 || family_.order.follows_children) && !is_leaving_ &&
                           process.goal != Goal::release &&
                           tracee.registers().cs == kCodeSegment64 &&
                           !is_privileged(program.c_str()) && access(program.c_str(), R_OK) == 0;
  if (const std::shared_ptr<Image> image = std::exchange(process.image, nullptr))
    image->end(kRingInExec | (is_followed ? kRingExecIsFollowed : 0));
  std::erase_if(threads_, [&](const auto& it) { return &it.second.process() == &process; });
  process.goal = is_followed ? Goal::record : Goal::release;
  process.has_just_started = true;
  add_thread(tracee.id(), process).resume();
}

void Supervisor::set_goal(TracedProcess& process, Goal goal) {
  if (std::exchange(process.goal, goal) == goal) return;
  if (process.image) process.image->shared().is_ending = true;
  for (const TracedThread* thread : threads_of(process)) {
    if (!thread->is_parked()) thread->tracee().interrupt();
  }
}

void Supervisor::pursue_goal(TracedProcess& process) {
  if (process.goal == Goal::none) return;
  const std::vector<TracedThread*> threads = threads_of(process);
  if (threads.empty() || !std::ranges::all_of(threads, &TracedThread::is_parked)) return;
  if (process.goal == Goal::release) return release(process);
  // Only once all known threads are parked can none of them be making another.
  if (!seize_other_threads(process)) record(process);
}

void Supervisor::record(TracedProcess& process, const TracedThread* parent) {
  const std::vector<TracedThread*> threads = threads_of(process);
  const Tracee first = threads.front()->tracee();
  const bool is_attached = family_.order.attaches && image_count_ == 0;
  const Shared* inherited = parent != nullptr ? &parent->process().image->shared() : nullptr;
  // A process that is found running may be past its REFPROF_START.
  uint64_t flags = is_attached ? kRingRanAnnotation : 0;
  if (inherited != nullptr)
    flags = (inherited->flags & ~uint64_t{kRingForked}) | kRingIsForkedChild;
  try {
    for (const TracedThread* thread : threads) {
      const Registers registers = thread->tracee().registers();
      if (registers.cs != kCodeSegment64) fail("it is not an x86-64 program");
      if (registers.gs_base != 0) fail("it uses the gs register");
      if (thread->tracee().has_own_filter())
        fail("it has a seccomp filter, which could kill it for the recorder's system calls");
    }
    process.image = Image::create(family_, process.id, first, flags);
  } catch (const Error& error) {
    if (image_count_ == 0 && !is_attached) kill(process.id, SIGKILL);
    if (image_count_ == 0) notify({Notice::kRefused}, error.what());
    process.has_just_started = false;
    return release(process);
  }
  Image& image = *process.image;
  process.goal = Goal::none;
  process.has_just_started = false;
  process.image_number = ++image_count_;
  for (TracedThread* thread : threads) thread->join(Image::Birth::with_image);
  if (inherited != nullptr) {
    Image& older = *parent->process().image;
    older.log().add(RecordKind::fork, {process.image_number});
    image.shared().is_started = inherited->is_started.load();
    ThreadState& state = image.state(threads.front()->slot());
    state.inside_stack_pointer = older.state(parent->slot()).inside_stack_pointer;
    state.inside_return_address = older.state(parent->slot()).inside_return_address;
  }
  notify({Notice::kImage, process.id, process.image_number,
          parent != nullptr ? parent->process().image_number : 0},
         first.proc_file("cmdline"), image.descriptor());
  if (image_count_ == 1 && family_.order.duration_ms != 0)
    deadline_ = Clock::now() + std::chrono::milliseconds(family_.order.duration_ms);
  for (TracedThread* thread : threads) thread->start();
}

void Supervisor::release(TracedProcess& process) {
  const std::vector<TracedThread*> threads = threads_of(process);
  if (process.image) process.image->remove_from(threads.front()->tracee(), false);
  for (const TracedThread* thread : threads) {
    const Tracee tracee = thread->tracee();
    if (Registers registers = tracee.registers();
        process.image && process.image->is_state(registers.gs_base)) {
      registers.gs_base = 0;
      tracee.set_registers(registers);
    }
    try {
      if (process.has_just_started) prepare_second_exec(tracee);
    } catch (const Error&) {
      // Its memory is closed, so it runs on as it is.
    }
    tracee.resume(PTRACE_DETACH);
  }
  if (process.image) process.image->end(kRingWasReleased);
  forget(process);
}

}  // namespace refprof::native
