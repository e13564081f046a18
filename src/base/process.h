// Starts child processes, and tells how they ended.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace refprof {

/// A program to start. No shell is involved: the arguments arrive unchanged.
struct Command {
  std::vector<std::string> arguments;
  /// Variables set on top of this process's environment.
  std::map<std::string, std::string> environment;
  /// Empty means this process's folder.
  std::filesystem::path folder;
  /// The child's descriptor -> the descriptor of this process that it copies.
  std::map<int, int> descriptors;
};

/// How a process ended.
struct ExitStatus {
  int code = 0;
  /// The signal that killed it, or 0.
  int signal = 0;

  /// From the status that `waitpid` gives.
  static ExitStatus from_wait(int status);
  bool succeeded() const { return code == 0 && signal == 0; }
  /// Whether a fault or `abort` killed the process, as opposed to a signal from outside.
  bool crashed() const;
  /// "exit status 3" or "signal 11 (Segmentation fault)".
  std::string describe() const;
  bool operator==(const ExitStatus&) const = default;
};

/// A running child. Destroying it waits for the child and never kills it.
class Process {
 public:
  explicit Process(const Command& command);
  /// Runs `file` for the command. The child first calls `prepare`, which must be async-signal-safe.
  /// If the exec fails, its status is 127.
  Process(const Command& command, const std::string& file, const std::function<void()>& prepare);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { wait(); }

  pid_t id() const { return id_; }
  ExitStatus wait();

 private:
  pid_t id_ = 0;
  std::optional<ExitStatus> status_;
};

struct CapturedRun {
  ExitStatus status;
  std::string out;
  std::string err;
};

/// Runs to the end with `input` as standard input.
CapturedRun run_and_capture(Command command, std::string_view input = {});

/// The arguments as one line that a POSIX shell reads back unchanged.
std::string shell_quote(const std::vector<std::string>& arguments);

/// The path of the running executable.
std::filesystem::path own_executable();

/// Pointers to the words, and a null pointer, as `exec` takes them.
std::vector<char*> as_argv(const std::vector<std::string>& words);

}  // namespace refprof
