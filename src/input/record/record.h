// Records a running program, or a family of processes. Nothing here depends on the recorder.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include "base/process.h"
#include "input/trace/source.h"

namespace refprof {

/// Which part of a run is recorded. With none of these set, the program's annotations decide.
struct RegionOptions {
  /// Names of functions: recording goes on at each entry of one, and off at each of the other.
  std::string start_at;
  std::string stop_at;
  /// A thread is recorded only while it is in a call of this function.
  std::string inside;
  bool whole_run = false;

  bool obeys_annotations() const {
    return start_at.empty() && stop_at.empty() && inside.empty() && !whole_run;
  }
};

/// `automatic` is the native recorder, and Valgrind for a program that this cannot take.
enum class Recorder : uint8_t { automatic, native, valgrind };

constexpr std::string_view name_of(Recorder recorder) {
  return recorder == Recorder::valgrind ? "valgrind"
         : recorder == Recorder::native ? "native"
                                        : "auto";
}
inline const std::vector<Recorder> kRecorders{Recorder::automatic, Recorder::native,
                                              Recorder::valgrind};

/// A process that is already running. It is let go after the duration, at SIGINT, SIGTERM or
/// SIGHUP, or when the sink is done.
struct Attachment {
  pid_t process = 0;
  /// 0 for no limit.
  std::chrono::milliseconds duration{};
};

struct RecordOptions {
  Command command;
  TraceDetail detail;
  RegionOptions regions;
  Recorder recorder = Recorder::automatic;
  /// If set, it takes the place of `command`.
  std::optional<Attachment> attachment;
};

/// The command line of the program or process that is to be recorded.
std::vector<std::string> command_line_of(const RecordOptions& options);

/// Fails with the cause unless the command's program can be run and recorded.
void check_program(const Command& command);

/// Runs the program under the recorder, delivers its trace on the calling thread as it runs, and
/// waits for it. If the sink throws or is satisfied, the program first runs on to its end.
///
/// Meanwhile this process outlives SIGINT and SIGQUIT, and passes SIGTERM and SIGHUP on to the
/// program; so record one program at a time.
TraceEnd record_program(const RecordOptions& options, EventSink& sink);

/// A source that calls record_program when it is played, with the detail that it is then asked for.
std::shared_ptr<Source> live_program(RecordOptions options);

/// One program in one process: from a start, fork or exec to the next exec or the end. The process
/// waits until it is played, and gives the detail that its family is recorded with.
class Image : public Source {
 public:
  std::string name() const override { return shell_quote(command()); }
  bool is_live() const override { return true; }
  bool can_repeat() const override { return false; }

  virtual pid_t process_id() const = 0;
  /// Counts the images that have had this process id, from 1.
  virtual int ordinal() const = 0;
  virtual const std::vector<std::string>& command() const = 0;
  /// `began_in_fork` and `ended_in_exec` are known after `play`.
  virtual bool began_in_fork() const = 0;
  virtual bool ended_in_exec() const = 0;
};

struct FamilyReceiver {
  /// Is called on a thread of its own for each image.
  std::function<void(std::shared_ptr<Image>)> on_image;
  /// The program has ended, and processes that it started have not. A signal now ends the wait.
  std::function<void()> on_waiting;
};

/// Like record_program, but also follows forks and execs. Returns the first process's status.
/// If receivers throw, the first exception surfaces after all have ended.
ExitStatus record_family(const RecordOptions& options, const FamilyReceiver& receiver);

}  // namespace refprof
