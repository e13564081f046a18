#include "analysis/profile/profiling.h"
#include "cli/saving.h"
#include "cli/source_options.h"

namespace refprof {

namespace {

std::string default_profile_path(const std::filesystem::path& trace) {
  const std::filesystem::path name = trace.has_filename() ? trace : trace.parent_path();
  return (trace == "-" ? "stdin" : name.stem().string()) + ".refprof";
}

class Analyze final : public Subcommand {
 public:
  explicit Analyze(CLI::App& app) : source_(app, SourceOptions::Kind::trace) {
    app.description("Write the profile of a saved trace");
    app.footer(
        "Examples:\n"
        "  refprof analyze --engine sequitur -o app.refprof app.trace\n"
        "  refprof analyze --input-format champsim mcf.champsimtrace.xz");
    app.add_option("-o,--output", output_, "The profile to write [TRACE.refprof]")
        ->type_name("PROFILE");
    add_force_option(app, force_);
    add_analysis_options(app, options_);
  }

  ExitStatus run(const std::vector<std::string>& /*program*/) override {
    const auto source = source_.one({});
    Output output(output_.empty() ? default_profile_path(source->name()) : output_,
                  FileKind::profile, {force_, source_.traces()});
    const Profile profile =
        with_progress([&](Progress& shown) { return profile_of(source, options_, shown); });
    write_profile(profile, output.file());
    commit_profile(profile, output, output_.empty());
    return {};
  }

 private:
  SourceOptions source_;
  std::string output_;
  bool force_ = false;
  AnalysisOptions options_;
};

}  // namespace

std::unique_ptr<Subcommand> make_analyze(CLI::App& app) { return std::make_unique<Analyze>(app); }

}  // namespace refprof
