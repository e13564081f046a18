// The native recorder's supervisor. It traces a family of processes, copies their code for them,
// and switches them between the copy and native running. It is a process of its own, so that it can
// put them back as they were whatever happens to refprof.
#pragma once

#include <map>

#include "base/process.h"
#include "input/supervisor/traced_thread.h"

namespace refprof::native {

class Supervisor {
 public:
  explicit Supervisor(const Order& order)
      : family_(order, own_executable().replace_filename("agent")) {}

  /// Returns once no process is traced any more.
  void run();

 private:
  // supervisor.cpp
  void trace_first_process();
  /// Returns whether it found any.
  bool seize_other_threads(TracedProcess& process);
  /// Returns the time until the next tick.
  std::chrono::nanoseconds tick();
  void take(pid_t id, int status);
  void on_stop(TracedThread& thread, int status);
  void on_end(pid_t id, int status);
  TracedThread& add_thread(pid_t id, TracedProcess& process);
  std::vector<TracedThread*> threads_of(const TracedProcess& process);
  void forget(TracedProcess& process);

  // processes.cpp
  void on_birth(TracedThread& parent);
  void on_fork(TracedThread& parent, Tracee child, bool shares_memory);
  void on_exec(TracedThread& thread);
  void set_goal(TracedProcess& process, TracedProcess::Goal goal);
  /// Acts if all threads are parked.
  void pursue_goal(TracedProcess& process);
  void record(TracedProcess& process, const TracedThread* parent = nullptr);
  void release(TracedProcess& process);
  void notify(const Notice& notice, std::string_view text, int descriptor = -1);

  Family family_;
  std::map<pid_t, TracedProcess> processes_;
  std::map<pid_t, TracedThread> threads_;
  /// New threads can stop before the event that tells whose they are.
  std::map<pid_t, int> early_stops_;
  uint32_t image_count_ = 0;
  /// refprof is gone, or the time is up.
  bool is_leaving_ = false;
  std::optional<Clock::time_point> deadline_;
};

/// Why a process cannot be traced, and what to do about it. `errno` is that of the attempt.
std::string why_not_traced(pid_t process);

}  // namespace refprof::native
