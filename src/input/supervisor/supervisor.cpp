// The supervisor's loop: it waits for stops of threads, for the next tick, and for refprof's end.
#include "input/supervisor/supervisor.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"

namespace refprof::native {
namespace {

constexpr std::chrono::nanoseconds kLongestTick = std::chrono::milliseconds(4);
constexpr std::chrono::nanoseconds kShortestTick = std::chrono::microseconds(100);

}  // namespace

std::string why_not_traced(pid_t process) {
  const std::string cause = std::generic_category().message(errno);
  const Tracee it(process);
  if (it.status_field("Tgid").empty()) return "there is no such process";
  if (const std::string tracer = it.status_field("TracerPid"); tracer != "0")
    return fmt::format("it is already traced, by process {}", tracer);
  if (it.status_field("State").starts_with("Z")) return "its first thread has ended";
  std::error_code ignored;
  const std::filesystem::path setting = "/proc/sys/kernel/yama/ptrace_scope";
  const char scope = std::filesystem::exists(setting, ignored) ? read_file(setting)[0] : '0';
  const bool is_others = std::strtoul(it.status_field("Uid").c_str(), nullptr, 10) != geteuid();
  if (geteuid() != 0 && is_others)
    return "it belongs to another user; run refprof as that user, or as root";
  if (scope == '3' || (scope != '0' && geteuid() != 0)) {
    return fmt::format("ptrace is not allowed, as kernel.yama.ptrace_scope is {}; {}", scope,
                       scope == '3'
                           ? "only a reboot can lower that"
                           : "run `sysctl kernel.yama.ptrace_scope=0`, or refprof, as root");
  }
  return fmt::format(
      "ptrace is not allowed ({}). It needs kernel.yama.ptrace_scope=0 and a process that is "
      "dumpable, or else CAP_SYS_PTRACE, as `docker run --cap-add SYS_PTRACE` gives",
      cause);
}

void Supervisor::trace_first_process() {
  const pid_t id = family_.order.process;
  if (const std::string group = Tracee(id).status_field("Tgid");
      !group.empty() && group != std::to_string(id)) {
    return notify({Notice::kRefused},
                  fmt::format("it is a thread of process {}; name that", group));
  }
  if (!Tracee(id).seize()) return notify({Notice::kRefused}, why_not_traced(id));
  TracedProcess& process = processes_[id] = {id};
  add_thread(id, process);
  if (!family_.order.attaches) return notify({Notice::kTraced}, "");
  set_goal(process, TracedProcess::Goal::record);
}

bool Supervisor::seize_other_threads(TracedProcess& process) {
  const size_t known = threads_.size();
  std::error_code ignored;
  for (const auto& task :
       std::filesystem::directory_iterator(fmt::format("/proc/{}/task", process.id), ignored)) {
    const Tracee thread(std::stoi(task.path().filename()));
    if (threads_.contains(thread.id()) || !thread.seize()) continue;
    add_thread(thread.id(), process);
    thread.interrupt();
  }
  return threads_.size() > known;
}

void Supervisor::run() {
  sigset_t handled;
  sigemptyset(&handled);
  for (const int signal : {SIGCHLD, SIGTERM, SIGINT, SIGHUP}) sigaddset(&handled, signal);
  pthread_sigmask(SIG_BLOCK, &handled, nullptr);
  const Descriptor signals(signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK));
  std::array<pollfd, 3> sources{
      {{signals.get(), POLLIN}, {family_.bell.get(), POLLIN}, {kSupervisorSocket, POLLRDHUP}}};

  std::unique_lock lock(family_.mutex);
  trace_first_process();
  for (Clock::time_point next_tick; !processes_.empty();) {
    const timespec patience{0, std::max<long>(0, (next_tick - Clock::now()).count())};
    lock.unlock();
    ppoll(sources.data(), is_leaving_ ? 2 : 3, &patience, nullptr);
    lock.lock();
    for (signalfd_siginfo info{}; read(signals.get(), &info, sizeof info) > 0;)
      is_leaving_ |= info.ssi_signo != SIGCHLD;
    is_leaving_ |= sources[2].revents != 0 || (deadline_ && Clock::now() >= *deadline_);
    // A bounded round lets the images' requests in.
    int status = 0;
    for (size_t round = threads_.size() + 1; round > 0; --round) {
      const pid_t id = waitpid(-1, &status, __WALL | WNOHANG);
      if (id <= 0) break;
      take(id, status);
      if (round == 1) raise(SIGCHLD);
    }
    eventfd_t rings = 0;
    if (eventfd_read(family_.bell.get(), &rings) == 0 || Clock::now() >= next_tick)
      next_tick = Clock::now() + tick();
  }
  // The images' threads must not go on to use the family.
  lock.release();
}

std::chrono::nanoseconds Supervisor::tick() {
  std::chrono::nanoseconds wait = kLongestTick;
  for (auto& entry : processes_) {
    TracedProcess& process = entry.second;
    Image* image = process.image.get();
    if (is_leaving_ || (image != nullptr && (image->shared().reader_wants_end ||
                                             image->shared().obstacle != Obstacle::none))) {
      set_goal(process, TracedProcess::Goal::release);
    }
    if (image == nullptr || process.goal != TracedProcess::Goal::none) continue;
    wait = std::min(wait, image->follow_schedule().value_or(wait));
    const bool wakes = image->take_region_start();
    for (TracedThread* thread : threads_of(process)) thread->tick(wakes);
  }
  return std::max(wait, kShortestTick);
}

void Supervisor::take(pid_t id, int status) {
  try {
    const auto thread = threads_.find(id);
    if (!WIFSTOPPED(status)) return on_end(id, status);
    if (thread != threads_.end()) return on_stop(thread->second, status);
    // After an exec by another thread, the process's id is that thread's.
    const auto process = processes_.find(id);
    if (process != processes_.end() && status >> 16 == PTRACE_EVENT_EXEC)
      return on_exec(add_thread(id, process->second));
    if (status >> 16 == PTRACE_EVENT_EXIT) return Tracee(id).resume(PTRACE_CONT);
    early_stops_[id] = status;
  } catch (const TraceeGone& gone) {
    take(gone.thread, gone.wait_status);
  }
}

void Supervisor::on_stop(TracedThread& thread, int status) {
  TracedProcess& process = thread.process();
  switch (status >> 16) {
    case PTRACE_EVENT_CLONE:
    case PTRACE_EVENT_FORK:
    case PTRACE_EVENT_VFORK:
      try {
        on_birth(thread);
      } catch (const TraceeGone& gone) {
        take(gone.thread, gone.wait_status);
      }
      return thread.resume();
    case PTRACE_EVENT_EXEC:
      return on_exec(thread);
    case PTRACE_EVENT_EXIT: {
      const Tracee tracee = thread.tracee();
      const Registers registers = tracee.registers();
      if (process.image) process.image->end_thread(thread.slot(), &registers);
      threads_.erase(tracee.id());
      tracee.resume(PTRACE_CONT);
      break;
    }
    case PTRACE_EVENT_STOP:
      thread.on_interrupt(WSTOPSIG(status) != SIGTRAP);
      break;
    default:
      WSTOPSIG(status) == (SIGTRAP | 0x80) ? thread.on_system_call() : thread.on_signal();
  }
  pursue_goal(process);
}

void Supervisor::on_end(pid_t id, int status) {
  early_stops_.erase(id);
  if (const auto found = processes_.find(id); found != processes_.end()) {
    const bool was_killed = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    if (found->second.image) found->second.image->end(was_killed ? 0 : kRingFinished, status);
    return forget(found->second);
  }
  const auto thread = threads_.find(id);
  if (thread == threads_.end()) return;
  TracedProcess& process = thread->second.process();
  if (process.image) process.image->end_thread(thread->second.slot(), nullptr);
  threads_.erase(thread);
  pursue_goal(process);
}

TracedThread& Supervisor::add_thread(pid_t id, TracedProcess& process) {
  threads_.erase(id);
  return threads_.try_emplace(id, Tracee(id), process).first->second;
}

std::vector<TracedThread*> Supervisor::threads_of(const TracedProcess& process) {
  std::vector<TracedThread*> found;
  for (auto& [id, thread] : threads_) {
    if (&thread.process() == &process) found.push_back(&thread);
  }
  return found;
}

void Supervisor::forget(TracedProcess& process) {
  std::erase_if(threads_, [&](const auto& it) { return &it.second.process() == &process; });
  processes_.erase(process.id);
}

}  // namespace refprof::native
