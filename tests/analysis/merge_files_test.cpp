// `merge` holds one input at a time.
#include <fmt/core.h>

#include "analysis/profile/merge.h"
#include "analysis/profile/profile_file.h"
#include "support/errors.h"
#include "support/test_trace.h"
#include "support/workspace.h"

namespace refprof {
namespace {

class MergingFiles : public testing::Test, protected Workspace {
 protected:
  void save(const std::string& name, const Profile& profile) const {
    AtomicFile file(path(name));
    write_profile(profile, file.file());
    file.commit();
  }

  /// In the script, $0 is refprof.
  CapturedRun shell(const std::string& script) const {
    Command bash = command({});
    bash.arguments.insert(bash.arguments.begin(), {"bash", "-c", script});
    return run_and_capture(bash);
  }

  uint64_t peak_kilobytes(const std::string& input, int copies) const {
    std::string script = R"(/usr/bin/time -o peak -f %M "$0" merge -o /dev/null)";
    for (int copy = 0; copy < copies; ++copy) script += " " + input;
    const CapturedRun result = shell(script);
    EXPECT_THAT(result.err, HasAll({fmt::format("from {} runs", copies)}));
    return std::stoull(read("peak"));
  }
};

TEST_F(MergingFiles, NeedsNoMoreMemoryForMoreInputs) {
  Profile large = TestTrace::of_program().walk_list(100, 4).profile();
  for (uint32_t from = 0; from < 300; ++from) {
    large.signatures.push_back({.pcs = std::vector<PcId>(from + 1), .heat = 1});
    for (uint32_t to = 0; to < from; ++to) large.signature_flow.push_back({from, to, 1 + to});
  }
  save("large", large);
  std::string events = "event,count\n";
  for (int event = 0; event < 4000; ++event) events += fmt::format("event {},1\n", event);
  write("events.csv", events);
  for (const char* input : {"large", "<(cat large)", "events.csv"}) {
    EXPECT_LT(peak_kilobytes(input, 16), peak_kilobytes(input, 3) * 5 / 4) << input;
  }
}

TEST_F(MergingFiles, GivesWhatAMergeInMemoryGivesAlsoFromPipes) {
  const std::vector<NamedProfile> inputs{
      {"a", TestTrace::of_program().walk_list(100, 4).profile()},
      {"b", TestTrace::of_program().walk_list(70, 9, TestTrace::kCode + 0x100).profile()},
      {"c", TestTrace::of_program().walk_list(30, 7).profile()}};
  for (const auto& [name, profile] : inputs) save(name, profile);
  save("expected", merge(inputs, {.weights = {3, 1, 2}}));
  for (const char* files : {"a b c", "<(cat a) - c < b"}) {
    const CapturedRun result = shell(fmt::format(R"("$0" merge -o - --weights 3,1,2 {})", files));
    EXPECT_EQ(result.out, read("expected")) << files << result.err;
  }
}

TEST_F(MergingFiles, RefusesAnInputThatChangesMeanwhile) {
  const Profile first = TestTrace::of_program().walk_list(100, 4).profile();
  save("a", first);
  save("b", first);
  const auto replace_b = [&](const NamedProfile& /*input*/) {
    save("b", TestTrace::of_program().walk_list(100, 5).profile());
  };
  const auto merging = [&] { merge_files({path("a"), path("b")}, {}, replace_b); };
  EXPECT_THAT(merging, FailsWith("/b: it changed"));
}

TEST_F(MergingFiles, ChecksEachBuildOfVersion1AgainstAllEarlierOnes) {
  const auto with_plugin = [&](const std::string& name, const std::string& build) {
    Profile profile = TestTrace::of_program().walk_list(100, 4).profile();
    profile.cuts = {};
    if (!build.empty()) profile.catalog.modules.push_back({"/lib/plugin.so", build});
    save(name, profile);
  };
  with_plugin("none", "");
  with_plugin("one", "1");
  with_plugin("two", "2");
  EXPECT_THAT(run({"merge", "-o", "m", "none", "one", "none", "one", "two"}),
              IsRefusal({"one and two", "two builds"}));
}

}  // namespace
}  // namespace refprof
