// Takes one thread through its stops, so that the program never sees the copy: a signal is
// delivered, and the thread is let go, only where its state can be made the program's own.
#pragma once

#include "input/supervisor/image.h"
#include "input/supervisor/interrupted_call.h"

namespace refprof::native {

struct TracedProcess {
  pid_t id = 0;
  /// Null before it is recorded.
  std::shared_ptr<Image> image;
  uint32_t image_number = 0;
  /// It has made an exec, and has run nothing since.
  bool has_just_started = false;
  /// What is to happen once all its threads are parked.
  enum class Goal : uint8_t { none, record, release } goal = Goal::none;
};

class TracedThread {
 public:
  TracedThread(Tracee tracee, TracedProcess& process) : tracee_(tracee), process_(process) {}

  Tracee tracee() const { return tracee_; }
  TracedProcess& process() const { return process_; }
  uint32_t slot() const { return slot_; }
  /// It is stopped, with the program's own registers, for its process's goal.
  bool is_parked() const { return is_parked_; }

  bool holds_signal() const { return held_.has_value(); }

  // Each of these takes a stop, and resumes the thread or parks it.
  void on_signal();
  void on_interrupt(bool is_group_stop);
  void on_system_call();
  void resume(int signal = 0);
  /// Gives it a slot in its process's image. It must be stopped, with the program's own registers.
  void join(Image::Birth birth);
  /// Lets it run after it has joined.
  void start();

  /// Interrupts it if it should be in the copy, or if its time should be sampled. One that waits in
  /// a system call is left alone, unless `wakes`.
  void tick(bool wakes);

 private:
  /// The thread is being stepped to a mark, with signals blocked.
  struct Settling {
    uint64_t blocked_signals;
    int steps = 0;
    /// Signals that could not be blocked, and must be sent again.
    std::vector<int> postponed;
  };

  void on_fault(siginfo_t info, Registers registers);
  /// Goes on towards the next place at which the held signal can be delivered, or it can be parked.
  void settle(Registers registers);
  void arrive(const Mark* mark, Registers registers);
  void step(const Registers& registers, int signal = 0);
  void enter_handler();
  void repair_system_call(Registers& registers);
  void sample_time(Registers registers);
  bool is_wanted() const;
  bool is_timed() const;
  bool has_effect(int signal) const;
  /// `set` is a line of the thread's status.
  bool is_in(std::string_view set, int signal) const;

  Tracee tracee_;
  TracedProcess& process_;
  uint32_t slot_ = 0;
  bool is_parked_ = false;
  bool is_group_stopped_ = false;
  std::optional<Settling> settling_;
  std::optional<siginfo_t> held_;
  bool was_in_copy_ = false;
  bool is_entering_handler_ = false;
  std::optional<CutTransfer> transfer_;

  /// Its CPU time at the last sample; nothing if it has been recorded since.
  std::optional<uint64_t> sampled_ns_;
  /// A thread that is found waiting is looked at less and less often.
  uint32_t idle_ticks_ = 0;
  uint32_t ticks_to_skip_ = 0;
};

}  // namespace refprof::native
