// The formats and the gate of `diff`, on made-up profiles.
#include "analysis/profile/profile_file.h"
#include "support/browser.h"
#include "support/test_trace.h"
#include "support/workspace.h"

namespace refprof {
namespace {

class Diffing : public testing::Test, protected Workspace {
 protected:
  /// One loop in the function `name`, with this much stall.
  static Profile with_stall(double stall_ns, const std::string& name = "walk") {
    Profile profile = TestTrace::of_program().walk_list(100, 4).profile();
    profile.cuts.unread_modules.clear();
    for (Instruction& it : profile.catalog.instructions) {
      it.frames = {{name, "/src/list.c", 8}};
      it.loop = {0x1000, {name, "/src/list.c", 7}};
    }
    for (UseCost& use : profile.costs)
      use.cost.stall_ns = &use == profile.costs.data() ? stall_ns : 0;
    return profile;
  }
  void save(const std::string& name, const Profile& profile) const {
    AtomicFile file(path(name));
    write_profile(profile, file.file());
    file.commit();
  }
  CapturedRun gate(const Profile& after, const std::string& percent) const {
    save("old", with_stall(1000));
    save("new", after);
    return run({"diff", "old", "new", "--fail-over", percent});
  }
};

TEST_F(Diffing, GatesOnGrowthAlone) {
  EXPECT_EQ(gate(with_stall(500), "0").status.code, 0);
  EXPECT_EQ(gate(with_stall(1050), "5%").status.code, 0);
  const CapturedRun failed = gate(with_stall(1051), "5");
  EXPECT_EQ(failed.status.code, 1);
  EXPECT_THAT(failed.out,
              HasAll({"grew by 5.1%, from 1.00 us to 1.05 us", "+51 ns", "walk  list.c:7"}));
  EXPECT_THAT(failed.err, HasAll({"5.1%, over 5%"}));
  const nlohmann::json result = json({"diff", "old", "new"});
  EXPECT_EQ(
      result.at("stall"),
      (nlohmann::json{{"old", 1000}, {"new", 1051}, {"change", 51}, {"change_percent", 5.1}}));
  EXPECT_EQ(result.at("loops").at(0).at("file"), "/src/list.c");
  for (const char* bad : {"-1", "nan", "much"})
    EXPECT_THAT(gate(with_stall(1), bad), IsRefusal({"--fail-over", "percentage"}));
}

TEST_F(Diffing, TheGateDoesNotPassARunThatMayHaveDoneLess) {
  const std::map<std::string, std::function<void(Profile&)>> changes{
      {"cut short", [](Profile& it) { it.runs[0].truncated = true; }},
      {"statuses", [](Profile& it) { it.runs[0].status.code = 2; }},
      {"numbers of runs", [](Profile& it) { it.runs.push_back(it.runs[0]); }},
      {"--limit", [](Profile& it) { it.options.references.limit = 5; }},
      {"--sample", [](Profile& it) { it.runs[0].unsampled_accesses = 5; }},
      {"recorders", [](Profile& it) { it.runs[0].recorder = "valgrind"; }},
      {"record it again", [](Profile& it) { it.machine = 0; }}};
  for (const auto& [cause, change] : changes) {
    Profile after = with_stall(500);
    change(after);
    const CapturedRun result = gate(after, "5");
    EXPECT_EQ(result.status.code, 2) << cause;
    EXPECT_THAT(result.err, HasAll({"cannot be checked", cause}));
  }
}

TEST_F(Diffing, NamesStayText) {
  const std::string name = "</script><b>a|`b`\n# c";
  save("old", with_stall(1000, name));
  Profile after = with_stall(3000, name);
  after.runs[0].warnings = {"<i>*loud*"};
  save("new", after);
  EXPECT_THAT(output({"diff", "old", "new", "--format", "markdown"}),
              HasAll({"### Memory stall grew by 200.0%",
                      "| `` </script><b>a\\|`b`?# c  list.c:7 `` |\n", "\\<i\\>\\*loud\\*"}));
  for (int time = 0; time < 2; ++time)
    output({"diff", "old", "new", "--format", "markdown", "-o", "d.md"});
  output({"diff", "old", "new", "--format", "html", "-o", "d.html"});
  output({"report", "new", "--format", "html", "-o", "r.html"});
  for (const char* file : {"d.html", "r.html"}) {
    const LoadedPage page = load_page(path(file));
    EXPECT_THAT(page.console, testing::IsEmpty());
    EXPECT_THAT(page.dom, HasAll({"&lt;/script&gt;&lt;b&gt;a|`b`\n# c  list.c:7", "3.00 us"}))
        << file;
  }
}

TEST_F(Diffing, RefusesWhatHasNoCosts) {
  save("old", with_stall(1000));
  write("counts.csv", "event,count\na,1\n");
  EXPECT_THAT(run({"diff", "old", "counts.csv"}), IsRefusal({"counts.csv", "refprof compare"}));
  EXPECT_THAT(run({"diff", "old", "old", "-o", "old"}), IsRefusal({"old"}));
}

}  // namespace
}  // namespace refprof
