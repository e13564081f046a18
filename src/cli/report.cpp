#include "analysis/profile/profile_file.h"
#include "cli/options.h"
#include "features/report/flow_report.h"
#include "features/report/profile_exports.h"
#include "features/report/profile_report.h"

namespace refprof {

namespace {

class Report final : public Subcommand {
 public:
  explicit Report(CLI::App& app) {
    app.description("Show a profile's totals and its hottest signatures");
    app.footer(
        "Examples:\n"
        "  refprof report a.refprof --top 5\n"
        "  refprof report a.refprof --format json -o a.json\n"
        "  refprof report a.refprof --format html -o a.html\n"
        "  refprof report a.refprof --format pprof -o a.pb.gz");
    app.add_option("PROFILE", profile_, "The profile")->required()->type_name("");
    add_top_option(app, top_, "signatures", kTextTop, "text and dot");
    add_count(app, "--thread", thread_, "Show only this thread's signatures, as text or JSON");
    add_result_options(app, result_, {"text", "json", "html", "csv", "dot", "pprof", "callgrind"});
  }

  ExitStatus run(const std::vector<std::string>& /*program*/) override {
    Output output = result_.open({profile_});
    output.write(formatted(read_profile(profile_)));
    output.commit();
    return {};
  }

 private:
  static constexpr size_t kTextTop = 10;

  std::string formatted(const Profile& profile) const {
    const std::string& format = result_.format;
    if (thread_ != kAllThreads) return one_thread(profile);
    if (format == "json") return profile_as_json(profile, top_.value_or(SIZE_MAX));
    if (format == "html") return profile_as_html(profile, top_.value_or(SIZE_MAX));
    if (format == "csv") return profile_as_csv(profile, top_.value_or(SIZE_MAX));
    if (format == "dot") return flow_as_dot(profile, FlowNodes::signature, top_.value_or(kTextTop));
    if (format == "pprof") return profile_as_pprof(profile);
    if (format == "callgrind") return profile_as_callgrind(profile);
    return profile_as_text(profile, top_.value_or(kTextTop));
  }

  std::string one_thread(const Profile& profile) const {
    if (result_.format != "text" && result_.format != "json") {
      fail("--thread is for text and JSON; for {}, record or analyze with --thread",
           result_.format);
    }
    try {
      return result_.format == "json" ? thread_as_json(profile, thread_, top_.value_or(SIZE_MAX))
                                      : thread_as_text(profile, thread_, top_.value_or(kTextTop));
    } catch (const Error& error) {
      fail("{}: {}", profile_, error.what());
    }
  }

  std::string profile_;
  uint64_t thread_ = kAllThreads;
  std::optional<uint64_t> top_;
  ResultOptions result_;
};

}  // namespace

std::unique_ptr<Subcommand> make_report(CLI::App& app) { return std::make_unique<Report>(app); }

}  // namespace refprof
