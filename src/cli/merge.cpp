#include "profile/merge.h"

#include <absl/strings/match.h>

#include "cli/options.h"
#include "cli/terminal.h"
#include "profile/event_counts.h"
#include "profile/profile_file.h"
#include "report/words.h"

namespace refprof {

namespace {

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
    app.add_flag("--unscaled", unscaled_, "Add heats as they are, so that long runs count more");
    app.add_option("--weights", weights_, "A factor for each profile, with commas between")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("LIST");
  }

  ExitStatus run(const std::vector<std::string>& /*program*/) override {
    // The output may be one of the inputs: all are read before it is replaced.
    AtomicFile output(output_);
    const Profile merged = merge_files(inputs_, {!unscaled_, weights_},
                                       [](const NamedProfile& input) { warn_of_gaps({input}); });
    const bool plain = merged.catalog.has_plain_events();
    if (!absl::EndsWithIgnoreCase(output_, ".csv")) {
      write_profile(merged, output.file());
    } else if (plain) {
      output.write(event_counts_as_csv(merged));
    } else {
      fail("{}: CSV cannot hold signatures; give the output another ending", output_);
    }
    output.commit();
    say(fmt::format("wrote {}: {} from {}", output.file().name(),
                    counted(merged.signatures.size(), plain ? "event" : "signature"),
                    counted(merged.runs.size(), "run")));
    return {};
  }

 private:
  std::vector<std::string> inputs_;
  std::string output_;
  bool unscaled_ = false;
  std::vector<double> weights_;
};

}  // namespace

std::unique_ptr<Subcommand> make_merge(CLI::App& app) { return std::make_unique<Merge>(app); }

}  // namespace refprof
