// Names the files of each recorded process, analyses its run, and commits the results.
#include "features/capture/capture.h"

#include <absl/strings/str_replace.h>
#include <unistd.h>

#include <mutex>
#include <set>

#include "analysis/costs/costed_profile.h"
#include "analysis/profile/profile_file.h"
#include "base/error.h"
#include "features/output/output.h"
#include "features/output/terminal.h"
#include "features/report/profile_report.h"

namespace refprof {

namespace {

/// A forked child with fewer references before its exec only prepares it, and gets no profile.
constexpr uint64_t kLeastReferencesBeforeExec = 100'000;

/// Fills in the file's name: %p is a process, %n a program and %% a percent sign.
std::filesystem::path expand_name(std::filesystem::path pattern, const std::string& process,
                                  const std::filesystem::path& program) {
  return pattern.replace_filename(
      absl::StrReplaceAll(pattern.filename().string(),
                          {{"%p", process}, {"%n", program.stem().string()}, {"%%", "%"}}));
}

void require_process_in_name(const std::string& pattern) {
  if (expand_name(pattern, "1", "") == expand_name(pattern, "2", "")) {
    fail("{}: with --follow-children each process needs its own file; put %p in the file's name",
         pattern);
  }
}

/// The profile and the trace of one run, from before it starts until they are in place.
class RunFiles {
 public:
  RunFiles(const std::string& profile_path, const std::string& trace_path, const OutputGuard& guard)
      : profile_(profile_path, FileKind::profile, guard) {
    if (!trace_path.empty()) trace_.emplace(trace_path, FileKind::trace, guard);
  }

  /// Reads the run, and copies it to the trace file if there is one.
  Profile analyze(std::shared_ptr<Source> source, const CaptureOptions& options,
                  Progress& progress) {
    Recording recording(std::move(source),
                        {.references = options.analysis.references,
                         .keeps_values = trace_ && !options.omits_values,
                         .keeps_registers = options.keeps_registers,
                         .copy = trace_ ? &trace_->file() : nullptr},
                        progress);
    return costed_profile_of(recording, options.analysis);
  }

  void write(const Profile& profile) { write_profile(profile, profile_.file()); }

  void rename_to(const std::string& profile_path, const std::string& trace_path) {
    if (trace_) trace_->rename_to(trace_path);
    profile_.rename_to(profile_path);
  }

  /// A default name is easily used twice, so an earlier profile of that name is kept.
  void commit(const Profile& profile, bool has_default_name) {
    REFPROF_ASSERT(profile.runs.size() == 1);
    const bool failed = profile.runs.front().failed();
    if (trace_) trace_->commit(failed ? Predecessor::rescued : Predecessor::dropped);
    profile_.commit(failed             ? Predecessor::rescued
                    : has_default_name ? Predecessor::kept
                                       : Predecessor::dropped);
    warn(profile_notes(profile));
    say(fmt::format("wrote {}: {}", profile_.path() == "-" ? "standard output" : profile_.path(),
                    profile_headline(profile)));
  }

  /// All the steps for a run whose files keep their names, with a progress line.
  ExitStatus capture(const std::shared_ptr<Source>& source, const CaptureOptions& options,
                     bool has_default_name) {
    const Profile profile =
        with_progress([&](Progress& shown) { return analyze(source, options, shown); });
    write(profile);
    commit(profile, has_default_name);
    return profile.runs.front().status;
  }

 private:
  Output profile_;
  std::optional<Output> trace_;
};

ExitStatus capture_family(const CaptureOptions& options, bool has_default_name) {
  require_process_in_name(options.profile_path);
  if (!options.trace_path.empty()) require_process_in_name(options.trace_path);
  validate(options.analysis.streams);
  std::mutex naming;
  std::set<pid_t> used_ids;
  const auto capture_image = [&](const std::shared_ptr<Image>& image) {
    std::string process = std::to_string(image->process_id());
    const auto name = [&](const std::string& pattern) {
      return expand_name(pattern, process, image->command().front());
    };
    RunFiles files(name(options.profile_path), name(options.trace_path),
                   {.force = options.force, .program = image->command()});
    Progress unseen;
    const Profile profile = files.analyze(image, options, unseen);
    const bool is_brief = profile.references() < kLeastReferencesBeforeExec;
    if (is_brief && image->began_in_fork() && image->ended_in_exec()) return;
    files.write(profile);

    const std::lock_guard guard(naming);
    // A process's last program gets the plain id, unless an earlier process had the same id.
    if (image->ended_in_exec() || !used_ids.insert(image->process_id()).second) {
      process += "-" + std::to_string(image->ordinal());
    }
    files.rename_to(name(options.profile_path), name(options.trace_path));
    files.commit(profile, has_default_name);
  };
  const auto tell_of_wait = [] {
    say("waiting for processes that the program left running; Ctrl-C ends the recording");
  };
  RecordOptions recording = options.recording;
  recording.detail = {options.analysis.references.keep_stack,
                      !options.trace_path.empty() && !options.omits_values,
                      options.keeps_registers};
  return record_family(recording, {capture_image, tell_of_wait});
}

}  // namespace

ExitStatus capture_program(CaptureOptions options) {
  const std::vector<std::string> program = command_line_of(options.recording);
  const std::optional<Attachment>& attachment = options.recording.attachment;
  const std::string process = std::to_string(attachment ? attachment->process : getpid());
  const bool has_default_name = options.profile_path.empty();
  if (has_default_name)
    options.profile_path = options.follows_children ? "%n.%p.refprof" : "%n.refprof";
  if (options.profile_path == "-" || options.trace_path == "-")
    fail("standard output is the program's; name a file");
  const std::string output = expand_name(options.profile_path, process, program.front());
  const std::string trace = expand_name(options.trace_path, process, program.front());
  std::error_code ignored;
  if (is_same_file(output, trace) && !std::filesystem::is_other(output, ignored)) {
    fail("{}: the profile and the trace would replace each other; give them two names", output);
  }
  // When following children, this only checks that such files can be written before anything runs.
  RunFiles files(output, trace, {.force = options.force, .program = program});
  if (options.follows_children) return capture_family(options, has_default_name);
  const ExitStatus status =
      files.capture(live_program(options.recording), options, has_default_name);
  return attachment ? ExitStatus() : status;
}

void capture_trace(const std::shared_ptr<Source>& trace, const CaptureOptions& options) {
  const std::filesystem::path path = trace->name();
  const std::filesystem::path name = path.has_filename() ? path : path.parent_path();
  const std::string default_path = (path == "-" ? "stdin" : name.stem().string()) + ".refprof";
  const bool has_default_name = options.profile_path.empty();
  RunFiles(has_default_name ? default_path : options.profile_path, "", {options.force, {path}})
      .capture(trace, options, has_default_name);
}

}  // namespace refprof
