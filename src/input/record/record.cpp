// Chooses the recorder.
#include <absl/strings/str_split.h>

#include "input/record/native_run.h"
#include "input/record/recorders.h"

namespace refprof {
namespace {

template <typename Natively, typename WithValgrind>
auto with_recorder(const RecordOptions& options, Natively natively, WithValgrind with_valgrind) {
  if (options.recorder == Recorder::valgrind) {
    if (options.attachment) fail("Valgrind cannot attach to a process; leave --recorder out");
    return with_valgrind("");
  }
  try {
    return natively();
  } catch (const NativeRefusal& refusal) {
    if (options.attachment)
      fail("cannot attach to process {}: {}", options.attachment->process, refusal.what());
    if (options.recorder == Recorder::native)
      fail("{}: the native recorder cannot take it: {}", options.command.arguments[0],
           refusal.what());
    return with_valgrind(fmt::format(
        "The program ran under Valgrind, which is slower, because the native recorder could not "
        "take it: {}.",
        refusal.what()));
  }
}

class LiveProgram final : public Source {
 public:
  explicit LiveProgram(RecordOptions options)
      : options_(std::move(options)), name_(shell_quote(command_line_of(options_))) {}

  std::string name() const override { return name_; }
  bool is_live() const override { return true; }
  bool can_repeat() const override { return false; }
  bool can_pause() const override { return started_.has_value(); }
  std::optional<double> share_done() const override {
    if (!started_ || !options_.attachment || options_.attachment->duration.count() == 0) return {};
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - *started_;
    return std::min(1.0, elapsed / options_.attachment->duration);
  }

  TraceEnd play(const TraceDetail& detail, EventSink& sink) override {
    options_.detail = detail;
    const auto on_start = [this] { started_ = std::chrono::steady_clock::now(); };
    return with_recorder(
        options_, [&] { return record_natively(options_, sink, on_start); },
        [&](const std::string& note) { return record_with_valgrind(options_, sink, note); });
  }

 private:
  RecordOptions options_;
  std::string name_;
  /// When the native recorder took it.
  std::optional<std::chrono::steady_clock::time_point> started_;
};

}  // namespace

std::vector<std::string> command_line_of(const RecordOptions& options) {
  if (!options.attachment) return options.command.arguments;
  const std::filesystem::path folder = fmt::format("/proc/{}", options.attachment->process);
  if (!std::filesystem::exists(folder))
    fail("cannot attach to process {}: there is no such process", options.attachment->process);
  // A server may have written a title over its arguments, so its name is taken from elsewhere.
  std::error_code unreadable;
  const std::filesystem::path file = std::filesystem::read_symlink(folder / "exe", unreadable);
  std::vector<std::string> words =
      absl::StrSplit(read_file(folder / "cmdline"), '\0', absl::SkipEmpty());
  if (words.empty()) words.emplace_back("unknown");
  if (!unreadable && words[0].find(' ') != std::string::npos) words[0] = file;
  return words;
}

std::shared_ptr<Source> live_program(RecordOptions options) {
  return std::make_shared<LiveProgram>(std::move(options));
}

TraceEnd record_program(const RecordOptions& options, EventSink& sink) {
  return LiveProgram(options).play(options.detail, sink);
}

ExitStatus record_family(const RecordOptions& options, const FamilyReceiver& receiver) {
  return with_recorder(
      options, [&] { return record_family_natively(options, receiver); },
      [&](const std::string& note) {
        return record_family_with_valgrind(options, receiver, note);
      });
}

}  // namespace refprof
