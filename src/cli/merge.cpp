#include "analysis/profile/merge.h"

#include <absl/strings/match.h>

#include "analysis/profile/event_counts.h"
#include "analysis/profile/profile_file.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "features/show/words.h"

namespace refprof {

namespace {

/// A merge keeps no single streams, and only a merge makes a profile of plain events.
bool is_merged(const Profile& profile) {
  return profile.runs.size() > 1 || profile.catalog.has_plain_events() ||
         (profile.streams.empty() && !profile.signatures.empty());
}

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
    const bool as_csv = absl::EndsWithIgnoreCase(output_, ".csv");
    Output output(output_, as_csv ? FileKind::event_counts : FileKind::profile, {force_, inputs_});
    const bool is_guarded = !force_ && output.has_predecessor();
    if (is_guarded && !as_csv && !is_merged(read_profile(output_))) {
      refuse_output(output_, "it is the profile of one run, which no merge made");
    }
    const Profile merged = merge_files(inputs_, {!unscaled_, weights_}, warn_of_gaps);
    const bool plain = merged.catalog.has_plain_events();
    if (!as_csv) {
      write_profile(merged, output.file());
    } else if (plain) {
      const std::string counts = event_counts_as_csv(merged);
      // CSV does not say where it came from.
      if (is_guarded && read_file(output_) != counts)
        refuse_output(output_, "it holds other counts");
      output.write(counts);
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
  bool force_ = false;
  bool unscaled_ = false;
  std::vector<double> weights_;
};

}  // namespace

std::unique_ptr<Subcommand> make_merge(CLI::App& app) { return std::make_unique<Merge>(app); }

}  // namespace refprof
