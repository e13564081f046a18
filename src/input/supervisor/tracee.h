// One thread under ptrace, and what /proc says of it. A thread can be killed at any moment, so a
// request that fails does nothing: the thread's end is reported next.
#pragma once

#include <sys/ptrace.h>
#include <sys/user.h>

#include <csignal>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"

namespace refprof::native {

using Registers = user_regs_struct;

constexpr uint64_t signal_bit(int signal) { return uint64_t{1} << (signal - 1); }

/// The thread ended, or its process did, while the supervisor was working with it.
struct TraceeGone {
  pid_t thread;
  int wait_status;
};

class Tracee {
 public:
  explicit Tracee(pid_t id) : id_(id) {}
  pid_t id() const { return id_; }

  /// Sets errno if it fails.
  bool seize() const;
  void interrupt() const { ptrace(PTRACE_INTERRUPT, id_, 0, 0); }

  // These need a stopped thread.
  void resume(__ptrace_request how, int signal = 0) const { ptrace(how, id_, 0, signal); }
  Registers registers() const;
  void set_registers(const Registers& registers) const {
    ptrace(PTRACE_SETREGS, id_, 0, &registers);
  }
  siginfo_t signal_info() const;
  void set_signal_info(const siginfo_t& info) const { ptrace(PTRACE_SETSIGINFO, id_, 0, &info); }
  uint64_t blocked_signals() const;
  void block_signals(uint64_t mask) const { ptrace(PTRACE_SETSIGMASK, id_, sizeof mask, &mask); }
  pid_t event_thread() const;
  uint64_t word_at(uint64_t address) const { return ptrace(PTRACE_PEEKDATA, id_, address, 0); }
  void set_word(uint64_t address, uint64_t word) const {
    ptrace(PTRACE_POKEDATA, id_, address, word);
  }

  /// Empty if it cannot be read.
  std::string proc_file(std::string_view name) const;
  std::string proc_path(std::string_view name) const;
  /// The value of a line of its status file, such as "SigCgt".
  std::string status_field(std::string_view name) const;
  bool is_running() const;
  /// Whether seccomp restricts it more than it does the supervisor.
  bool has_own_filter() const;
  /// While it runs, this may be a clock tick behind.
  uint64_t cpu_ns() const;

 private:
  pid_t id_;
};

/// Makes system calls in a thread that is stopped outside any, and leaves it as it was.
class Injection {
 public:
  /// `gadget` is the address of a `syscall` instruction in the program.
  Injection(Tracee thread, uint64_t gadget);
  Injection(const Injection&) = delete;
  /// It throws TraceeGone, but never while that is being thrown.
  ~Injection() noexcept(false);  // NOLINT(bugprone-exception-escape)

  /// Returns the result, or the negated error number.
  int64_t call(long number, std::initializer_list<uint64_t> arguments);
  /// Runs the thread's next instruction with these flags off. Its effects stay.
  void step_without(uint64_t flags);

 private:
  void run_until(__ptrace_request how, bool (*is_wanted)(int status));

  Tracee thread_;
  uint64_t gadget_;
  Registers registers_;
  uint64_t blocked_;
  bool is_gone_ = false;
};

/// A process's memory. Writing ignores its protection.
class ProcessMemory {
 public:
  explicit ProcessMemory(Tracee thread);
  /// Shorter if it runs into memory that is not mapped.
  std::string read(uint64_t address, size_t size) const;
  bool write(uint64_t address, std::string_view bytes) const;
  /// Those pages of a file's private mapping that may differ from the file.
  std::vector<uint64_t> written_pages(uint64_t start, uint64_t end) const;

 private:
  Descriptor file_;
  Descriptor page_map_;
};

}  // namespace refprof::native
