// The commands on several profiles: `compare` and `merge`.
#include "cli/options.h"
#include "features/compare/comparing.h"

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
    add_top_option(app, result_, "signatures of each kind", 2);
    add_result_options(app, result_, {"text", "json"});
  }

  ExitStatus run(const std::vector<std::string>& /*program*/) override {
    if (!(least_overlap_ >= 0 && least_overlap_ <= 100)) {
      fail("--fail-under is {}; give a percentage from 0 to 100", least_overlap_);
    }
    std::vector<std::string> paths = train_;
    paths.insert(paths.begin(), test_);
    Output output = result_.open(paths);
    const Comparison comparison = compare_files(test_, train_);
    if (const auto& why = comparison.why_cut_otherwise) {
      if (least_overlap_ > 0) fail("--fail-under cannot be checked: {}", *why);
      if (result_.format == "json") warn({*why});
    }
    const ComparisonView view{test_, train_, match_, result_.top()};
    output.write(result_.format == "json" ? comparison_as_json(comparison, view)
                                          : comparison_as_text(comparison, view));
    output.commit();

    const double overlap = comparison.under(match_).overlap;
    if (overlap >= least_overlap_) return {};
    say(fmt::format("the {} overlap is {:.6g}%, under {}%", name_of(match_), overlap,
                    least_overlap_));
    return {kExitGateFailed};
  }

 private:
  std::string test_;
  std::vector<std::string> train_;
  Match match_ = Match::exact;
  double least_overlap_ = 0;
  ResultOptions result_;
};

class Merge final : public Subcommand {
 public:
  explicit Merge(CLI::App& app) {
    app.description("Combine the profiles of several inputs into one");
    app.footer(
        "CSV files with the columns event and count can be merged too, also into a .csv file.\n\n"
        "Examples:\n"
        "  refprof merge -o train.refprof a.refprof b.refprof\n"
        "  refprof merge -o train.refprof --weights 3,1 common.refprof rare.refprof");
    app.add_option("PROFILE", inputs_, "The profiles")->required()->type_name("");
    app.add_option("-o,--output", output_, "The profile to write")
        ->required()
        ->type_name("PROFILE");
    add_force_option(app, force_);
    app.add_flag("--unscaled", unscaled_, "Add heats as they are, so that long runs count more");
    app.add_option("--weights", weights_, "A factor for each profile, with commas between")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("LIST");
  }

  ExitStatus run(const std::vector<std::string>& /*program*/) override {
    save_merge(inputs_, {!unscaled_, weights_}, output_, force_);
    return {};
  }

 private:
  std::vector<std::string> inputs_;
  std::string output_;
  bool force_ = false;
  bool unscaled_ = false;
  std::vector<double> weights_;
};

}  // namespace

std::unique_ptr<Subcommand> make_compare(CLI::App& app) { return std::make_unique<Compare>(app); }
std::unique_ptr<Subcommand> make_merge(CLI::App& app) { return std::make_unique<Merge>(app); }

}  // namespace refprof
