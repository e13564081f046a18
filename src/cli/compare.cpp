#include "analysis/profile/merge.h"
#include "analysis/profile/profile_file.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "features/compare/comparison_report.h"

namespace refprof {

namespace {

class Compare final : public Subcommand {
 public:
  explicit Compare(CLI::App& app) {
    app.description("Say how well other inputs' streams predict one input's, and why they differ");
    app.footer(
        "A profile may also be a CSV file with the columns event and count.\n\n"
        "Examples:\n"
        "  refprof compare a.refprof b.refprof\n"
        "  refprof compare production.refprof train-*.refprof --match set --fail-under 80");
    app.add_option("TEST", test_, "The profile to predict")->required()->type_name("");
    app.add_option("TRAIN", train_, "Those that predict it; several are merged, scaled")
        ->required()
        ->type_name("");
    add_choice(app, "--match", match_, {Match::exact, Match::set, Match::hybrid},
               "When two signatures are the same event");
    app.add_option("--fail-under", least_overlap_, "Exit with status 1 if the overlap is lower")
        ->type_name("PERCENT");
    add_top_option(app, top_, "signatures of each kind", kTextTop);
    add_result_options(app, result_, {"text", "json"});
  }

  ExitStatus run(const std::vector<std::string>& /*program*/) override {
    if (!(least_overlap_ >= 0 && least_overlap_ <= 100)) {
      fail("--fail-under is {}; give a percentage from 0 to 100", least_overlap_);
    }
    std::vector<std::string> paths = train_;
    paths.insert(paths.begin(), test_);
    Output output = result_.open(paths);
    ComparableProfiles comparable;
    const auto check = [&](const NamedProfile& input) {
      comparable.add(input);
      warn_of_gaps(input);
    };
    const NamedProfile test{test_, read_profile(test_)};
    check(test);
    const Comparison comparison = compare(test.profile, merge_files(train_, {}, check));
    output.write(
        result_.format == "json"
            ? comparison_as_json(comparison, {test_, train_, match_, top_.value_or(SIZE_MAX)})
            : comparison_as_text(comparison, {test_, train_, match_, top_.value_or(kTextTop)}));
    output.commit();

    const double overlap = comparison.under(match_).overlap;
    if (overlap >= least_overlap_) return {};
    say(fmt::format("the {} overlap is {:.6g}%, under {}%", name_of(match_), overlap,
                    least_overlap_));
    return {kExitGateFailed};
  }

 private:
  static constexpr size_t kTextTop = 2;

  std::string test_;
  std::vector<std::string> train_;
  Match match_ = Match::exact;
  double least_overlap_ = 0;
  std::optional<uint64_t> top_;
  ResultOptions result_;
};

}  // namespace

std::unique_ptr<Subcommand> make_compare(CLI::App& app) { return std::make_unique<Compare>(app); }

}  // namespace refprof
