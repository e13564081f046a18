// The recorder's part of one program in one process: the memory that it shares, the copy of its
// code, and the states of its threads.
#pragma once

#include <mutex>

#include "input/copy/code_cache.h"
#include "input/supervisor/burst_schedule.h"
#include "input/supervisor/loaded_code.h"

namespace refprof::native {

/// What the images of a family have in common.
struct Family {
  Family(const Order& given, const std::filesystem::path& agent_file);

  Order order;
  std::string agent;
  ModuleFiles files{order};
  /// Whoever touches an image or a tracee holds this.
  std::mutex mutex;
  /// An eventfd, by which an image asks for its next tick at once.
  Descriptor bell;
};

class Image {
 public:
  /// Maps the shared memory into the process, all of whose threads are stopped. Fails with the
  /// cause, and then leaves the process as it was.
  static std::shared_ptr<Image> create(Family& family, pid_t process, Tracee thread,
                                       uint64_t first_flags);
  Image(Family& family, pid_t process, Tracee thread, ProcessMemory memory, uint64_t gadget,
        Descriptor file, uint64_t remote);

  // image.cpp
  Shared& shared() const { return *file_.at<Shared>(kSharedOffset); }
  int descriptor() const { return file_.descriptor(); }
  const CodeCache& cache() const { return cache_; }
  const ProcessMemory& memory() const { return memory_; }
  SupervisorLog& log() { return log_; }
  /// Looks for all that has changed while the program ran natively.
  void catch_up();
  /// Takes the recorder out of the process or a forked copy, through a thread that is stopped.
  /// Returns false if the copy's memory is closed: its detours then stay, and lead straight on.
  bool remove_from(Tracee thread, bool is_forked);
  void end(uint64_t flags, int wait_status = 0);

  // threads.cpp
  enum class Birth : uint8_t { with_image, by_clone };
  /// Gives a stopped thread its state, and returns its slot; 0 if it cannot be recorded.
  uint32_t add_thread(Tracee thread, Registers& registers, Birth birth);
  void end_thread(uint32_t slot, const Registers* registers);
  ThreadState& state(uint32_t slot) const { return *file_.at<ThreadState>(area_of(slot).offset); }
  /// What %gs must be for that slot.
  uint64_t address_of_state(uint32_t slot) const { return remote_ + area_of(slot).offset; }
  bool is_state(uint64_t address) const { return address - remote_ < kFileBytes; }
  bool holds(uint64_t pc) const { return cache_.holds(pc) || code_.is_in_trampolines(pc); }
  /// Makes the registers of a thread at a mark the program's own.
  void leave_copy(const Mark& mark, uint32_t slot, Registers& registers);
  /// Sends a thread with the program's own registers into the copy.
  void enter_copy(uint32_t slot, Registers& registers);
  void log_time(const Registers& registers, uint64_t cpu_ns);
  /// The thread is at the start of a signal handler.
  void log_signal_stack(const Registers& registers);

  // requests.cpp
  /// Answers the threads' requests until the image ends.
  void serve();
  /// Whether all threads must be brought into the copy now, even those that wait.
  bool take_region_start() { return std::exchange(has_region_started_, false); }
  /// Ends the pause if it is over, and returns how long it may last otherwise.
  std::optional<std::chrono::nanoseconds> follow_schedule();

 private:
  /// Maps more of the shared memory into the process.
  bool grow_to(Tracee thread, uint64_t end);
  void log_mappings();
  void log_first_stack(const Registers& registers);
  uint64_t answer(const ThreadState& thread);
  uint64_t frame_rule_index(uint64_t pc);

  void give_up(Obstacle obstacle);
  void ring_bell() const;
  Tracee any_thread() const;

  Family& family_;
  pid_t process_;
  ProcessMemory memory_;
  uint64_t gadget_;
  SharedFile file_;
  uint64_t remote_;
  /// The end of what the program has mapped of the file.
  uint64_t mapped_bytes_;
  SupervisorLog log_{file_};
  LoadedCode code_;
  CodeCache cache_;
  BurstSchedule schedule_;
  /// By slot; 0 for one that is free.
  std::vector<pid_t> threads_{0};
  pid_t first_thread_;
  std::map<std::tuple<int32_t, int16_t, uint8_t>, uint16_t> rule_indices_;
  bool has_region_started_ = false;
};

}  // namespace refprof::native
