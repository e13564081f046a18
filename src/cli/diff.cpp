// The command `diff`.
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include "cli/options.h"
#include "features/diff/diffing.h"

namespace refprof {

namespace {

class DiffCommand final : public Subcommand {
 public:
  explicit DiffCommand(CLI::App& app) {
    app.description("Show what got better or worse between two profiles, also of different builds");
    app.footer(
        "Examples:\n"
        "  refprof diff before.refprof after.refprof\n"
        "  refprof diff main.refprof branch.refprof --format markdown --fail-over 5");
    app.add_option("OLD", old_, "The profile before the change")->required()->type_name("");
    app.add_option("NEW", new_, "The profile after it")->required()->type_name("");
    add_parsed(app, "--fail-over", most_growth_, parse_growth,
               "Exit with status 1 if the total stall grew by more")
        ->type_name("PERCENT");
    add_top_option(app, result_, "rows of each kind", kShownRows, "text and Markdown");
    add_result_options(app, result_, {"text", "json", "markdown", "html"});
  }

  ExitStatus run(const std::vector<std::string>& /*program*/) override {
    Output output = result_.open({old_, new_});
    const Diff diff = diff_files(old_, new_);
    output.write(formatted(diff));
    output.commit();
    if (!most_growth_) return {};
    if (!diff.doubts.empty()) fail("--fail-over cannot be checked: {}", diff.doubts.front());
    const double growth = diff.stall_change_percent().value_or(0);
    if (growth <= *most_growth_) return {};
    say(fmt::format("the stall grew by {:.4g}%, over {}%", growth, *most_growth_));
    return {kExitGateFailed};
  }

 private:
  static constexpr size_t kShownRows = 8;

  static double parse_growth(const std::string& text) {
    double growth = 0;
    if (!absl::SimpleAtod(absl::StripSuffix(text, "%"), &growth) ||
        !(growth >= 0 && growth < 1e100))
      fail("give a percentage of 0 or more");
    return growth;
  }

  std::string formatted(const Diff& diff) const {
    const std::string& format = result_.format;
    if (format == "json") return diff_as_json(diff, result_.top());
    if (format == "html") return diff_as_html(diff, result_.top());
    return (format == "markdown" ? diff_as_markdown : diff_as_text)(diff, result_.top());
  }

  std::string old_;
  std::string new_;
  std::optional<double> most_growth_;
  ResultOptions result_;
};

}  // namespace

std::unique_ptr<Subcommand> make_diff(CLI::App& app) { return std::make_unique<DiffCommand>(app); }

}  // namespace refprof
