#include <absl/strings/str_replace.h>
#include <unistd.h>

#include <mutex>
#include <set>

#include "analysis/profile/profiling.h"
#include "cli/saving.h"
#include "cli/source_options.h"

namespace refprof {

namespace {

/// A forked child that does less than this before its exec only sets that up.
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

class Record final : public Subcommand {
 public:
  explicit Record(CLI::App& app) {
    app.description("Run a program and write the profile of its hot data streams");
    app.footer(
        "The program follows `--`. Its input, output and exit status are its own. In a file's\n"
        "name, %p stands for a process id and %n for the program's name.\n\n"
        "Examples:\n"
        "  refprof record -o a.refprof -- perl wordcount.pl a.txt\n"
        "  refprof record --trace app.trace --inside Solver::run -- ./app big.json\n"
        "  refprof record --sample 10% --memory-limit 1G -- ./app big.json\n"
        "  refprof record --follow-children -o build-%n-%p.refprof -- ./build.sh");
    app.add_option("-o,--output", output_, "The profile to write [%n.refprof, or %n.%p.refprof]")
        ->type_name("PROFILE");
    CLI::Option* trace =
        app.add_option("--trace", trace_, "Also keep the whole trace")->type_name("FILE");
    app.add_flag("--no-values", no_values_,
                 "Leave out of the trace the loaded pointers, which only advice needs");
    app.add_flag("--registers", keeps_registers_,
                 "Keep in the trace the registers at each allocation, for `tune`")
        ->needs(trace);
    app.add_flag("--follow-children", follows_children_,
                 "Write a profile for each process and each program that one starts");
    add_force_option(app, force_);
    add_region_options(app, regions_);
    add_analysis_options(app, options_);
  }

  bool takes_program() const override { return true; }

  ExitStatus run(const std::vector<std::string>& program) override {
    if (program.empty()) fail("name the program after --, as in: refprof record -- ./app input");
    has_default_name_ = output_.empty();
    if (has_default_name_) output_ = follows_children_ ? "%n.%p.refprof" : "%n.refprof";
    if (output_ == "-" || trace_ == "-") fail("standard output is the program's; name a file");
    const std::string output = expand_name(output_, std::to_string(getpid()), program.front());
    const std::string trace = expand_name(trace_, std::to_string(getpid()), program.front());
    std::error_code ignored;
    if (is_same_file(output, trace) && !std::filesystem::is_other(output, ignored)) {
      fail("{}: the profile and the trace would replace each other; give them two names", output);
    }
    Outputs files(output, trace, {.force = force_, .program = program});
    return follows_children_ ? record_all(program) : record_one(program, files);
  }

 private:
  struct Outputs {
    Outputs(const std::string& profile_path, const std::string& trace_path,
            const OutputGuard& guard)
        : profile(profile_path, FileKind::profile, guard) {
      if (!trace_path.empty()) trace.emplace(trace_path, FileKind::trace, guard);
    }
    File* copy() { return trace ? &trace->file() : nullptr; }

    Output profile;
    std::optional<Output> trace;
  };

  void commit(const Profile& profile, Outputs& files) const {
    if (files.trace) files.trace->commit(predecessor_after(profile.runs.front(), false));
    commit_profile(profile, files.profile, has_default_name_);
  }

  bool keeps_values() const { return !trace_.empty() && !no_values_; }

  Profile make_profile(std::shared_ptr<Source> source, Outputs& files, Progress& progress) const {
    Recording recording(std::move(source),
                        {.references = options_.references,
                         .keeps_values = keeps_values(),
                         .keeps_registers = keeps_registers_,
                         .copy = files.copy()},
                        progress);
    return profile_of(recording, options_);
  }

  ExitStatus record_one(const std::vector<std::string>& program, Outputs& files) {
    const Profile profile = with_progress([&](Progress& shown) {
      return make_profile(live_program({program}, regions_), files, shown);
    });
    write_profile(profile, files.profile.file());
    commit(profile, files);
    return profile.runs.front().status;
  }

  ExitStatus record_all(const std::vector<std::string>& program) {
    require_process_in_name(output_);
    if (!trace_.empty()) require_process_in_name(trace_);
    validate(options_.streams);
    return record_family(
        {{program}, {options_.references.keep_stack, keeps_values(), keeps_registers_}, regions_},
        {[this](const std::shared_ptr<Image>& image) { record_image(image); },
         [] {
           say("waiting for processes that the program left running; Ctrl-C ends the recording");
         }});
  }

  void record_image(const std::shared_ptr<Image>& source) {
    const Image& image = *source;
    const auto name = [&](const std::string& pattern, const std::string& process) {
      return expand_name(pattern, process, image.command().front());
    };
    std::string process = std::to_string(image.process_id());
    Outputs files(name(output_, process), name(trace_, process),
                  {.force = force_, .program = image.command()});
    Progress unseen;
    const Profile profile = make_profile(source, files, unseen);
    if (image.began_in_fork() && image.ended_in_exec() &&
        profile.references() < kLeastReferencesBeforeExec)
      return;
    write_profile(profile, files.profile.file());

    const std::lock_guard guard(naming_);
    // The plain id is left to a process's last program, unless an earlier process had it.
    if (image.ended_in_exec() || !used_ids_.insert(image.process_id()).second) {
      process += "-" + std::to_string(image.ordinal());
    }
    if (files.trace) files.trace->rename_to(name(trace_, process));
    files.profile.rename_to(name(output_, process));
    commit(profile, files);
  }

  std::string output_;
  std::string trace_;
  bool has_default_name_ = false;
  bool force_ = false;
  bool no_values_ = false;
  bool follows_children_ = false;
  bool keeps_registers_ = false;
  RegionOptions regions_;
  AnalysisOptions options_;
  std::mutex naming_;
  std::set<pid_t> used_ids_;
};

}  // namespace

std::unique_ptr<Subcommand> make_record(CLI::App& app) { return std::make_unique<Record>(app); }

}  // namespace refprof
