// The commands that make a profile: `record` and `analyze`.
#include "cli/options.h"
#include "features/capture/capture.h"

namespace refprof {

namespace {

class Record final : public Subcommand {
 public:
  explicit Record(CLI::App& app) {
    accept_program(app);
    app.description("Run a program and write the profile of its hot data streams");
    app.footer(
        "The program follows `--`. Its input, output and exit status are its own. In a file's\n"
        "name, %p stands for a process id and %n for the program's name.\n\n"
        "Examples:\n"
        "  refprof record -o a.refprof -- perl wordcount.pl a.txt\n"
        "  refprof record --trace app.trace --inside Solver::run -- ./app big.json\n"
        "  refprof record --sample 10% --memory-limit 1G -- ./app big.json\n"
        "  refprof record --pid 4711 --duration 10s\n"
        "  refprof record --follow-children -o build-%n-%p.refprof -- ./build.sh");
    app.add_option("-o,--output", options_.profile_path,
                   "The profile to write [%n.refprof; with children, %n.%p.refprof]")
        ->type_name("PROFILE");
    CLI::Option* trace = app.add_option("--trace", options_.trace_path, "Also keep the whole trace")
                             ->type_name("FILE");
    app.add_flag("--no-values", options_.omits_values,
                 "Leave out of the trace the loaded pointers, which only `advise` and `tune` need");
    app.add_flag("--registers", options_.keeps_registers,
                 "Keep in the trace the registers at each allocation, for `tune`")
        ->needs(trace);
    app.add_flag("--follow-children", options_.follows_children,
                 "Write a profile for each process and each program that one starts");
    add_force_option(app, options_.force);
    add_recording_options(app, options_.recording);
    add_analysis_options(app, options_.analysis);
  }

  ExitStatus run(const std::vector<std::string>& program) override {
    options_.recording = with_program(options_.recording, program);
    return capture_program(options_);
  }

 private:
  CaptureOptions options_;
};

class Analyze final : public Subcommand {
 public:
  explicit Analyze(CLI::App& app) : source_(app, SourceOptions::Kind::trace) {
    app.description("Write the profile of a saved trace");
    app.footer(
        "Examples:\n"
        "  refprof analyze --engine sequitur -o app.refprof app.trace\n"
        "  refprof analyze --input-format champsim mcf.champsimtrace.xz");
    app.add_option("-o,--output", options_.profile_path,
                   "The profile to write [NAME.refprof for NAME.trace]")
        ->type_name("PROFILE");
    add_force_option(app, options_.force);
    add_analysis_options(app, options_.analysis);
  }

  ExitStatus run(const std::vector<std::string>& /*program*/) override {
    capture_trace(source_.one({}), options_);
    return {};
  }

 private:
  SourceOptions source_;
  CaptureOptions options_;
};

}  // namespace

std::unique_ptr<Subcommand> make_record(CLI::App& app) { return std::make_unique<Record>(app); }
std::unique_ptr<Subcommand> make_analyze(CLI::App& app) { return std::make_unique<Analyze>(app); }

}  // namespace refprof
