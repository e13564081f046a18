// Programs with every loop patched, against the same programs as they are.
#include <sstream>

#include "abi/loop_tally.h"
#include "base/bytes.h"
#include "features/run/plan_file.h"
#include "program/symbols/elf_file.h"
#include "support/workspace.h"

namespace refprof {
namespace {

using testing::HasSubstr;

constexpr const char* kSubject = PREFETCH_PROGRAMS "prefetch_subject";

class Patched : public testing::Test, protected Workspace {
 protected:
  static Words joined(Words first, const Words& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  }
  static size_t count_steps(const Plan& plan, LoopStep::Kind kind) {
    size_t count = 0;
    for (const PlanLoop& loop : plan.loops)
      count += loop.module == 0 ? std::ranges::count(loop.steps, kind, &LoopStep::kind) : 0;
    return count;
  }

  Plan patch_all(const Words& program) const {
    output(joined({"tune", "--all-loops", "-o", "plan", "--"}, program));
    return read_plan(path("plan"));
  }
  CapturedRun run_planned(const Words& program, const Words& wrapper = {}) const {
    write("tally", std::string(kLoopSlots * sizeof(LoopTally), '\0'));
    Command planned = command(joined({"run", "--plan", "plan", "--"}, program));
    planned.arguments = joined(wrapper, planned.arguments);
    planned.environment["REFPROF_LOOP_TALLY"] = path("tally");
    return run_and_capture(planned);
  }
  uint64_t trials() const {
    const std::string tallies = read("tally");
    uint64_t sum = 0;
    for (size_t at = 0; at < tallies.size(); at += sizeof(LoopTally))
      sum += load<uint64_t>(&tallies[at]);
    return sum;
  }
  /// Returns the plan.
  Plan expect_unchanged(const Words& program, const std::string& errors = "") const {
    const CapturedRun plain = run_and_capture({program});
    EXPECT_TRUE(plain.status.succeeded() && !plain.out.empty()) << plain.status.describe();
    Plan plan = patch_all(program);
    EXPECT_THAT(run_planned(program), testing::FieldsAre(plain.status, plain.out, errors));
    EXPECT_GT(trials(), 0U);
    return plan;
  }
  static Plan empty_plan() {
    return {.modules = {{kSubject, read_elf_image(kSubject).value().identity}}};
  }
};

TEST_F(Patched, KeepEveryRegisterAndTheRedZone) {
  EXPECT_GT(count_steps(expect_unchanged({kSubject, "registers"}), LoopStep::Kind::stream), 0U);
  EXPECT_THAT(read("plan"), testing::ContainsRegex("hook r..\n +stream rdi"));
}

TEST_F(Patched, RunUnderThreadsForksAndSignals) { expect_unchanged({kSubject, "company"}); }

TEST_F(Patched, CanBeUnwoundFromAnyInstruction) {
  expect_unchanged({kSubject, "unwinding"});
  EXPECT_EQ(run_planned({kSubject, "unwinding"}).out, "wrong 0\n");
}

#ifndef __clang__
TEST_F(Patched, LetExceptionsThroughEvenFromAFault) { expect_unchanged({kSubject, "exceptions"}); }
#endif

TEST_F(Patched, LookAheadWithoutLeavingThePageOrDividingByZero) {
  expect_unchanged({kSubject, "edges"});
  EXPECT_THAT(read("plan"), testing::ContainsRegex("gather\\(?[^\n]*\n *why [^\n]*elements ahead"));
  EXPECT_THAT(read("plan"),
              testing::ContainsRegex("gather_backwards[^\n]*\n *why [^\n]*elements ahead"));
}

TEST_F(Patched, IncludeAStrippedLibraryEachTimeThatItIsLoaded) {
  expect_unchanged({kSubject, "plugin", PREFETCH_PROGRAMS "libprefetch_plugin.so"}, "patched\n");
}

TEST_F(Patched, RealProgramsGiveTheSameOutput) {
  expect_unchanged(
      {"sqlite3", ":memory:",
       "with n(i) as (values(1) union select i * 7 % 10007 from n) select sum(i) from n"});
}

TEST_F(Patched, OnlyTheBytesThatThePlanWasMadeFor) {
  Plan plan = patch_all({kSubject, "registers"});
  for (PlanLoop& loop : plan.loops) ++loop.steps.back().code[0];
  write("plan", plan_as_text(plan));
  const CapturedRun ran = run_planned({kSubject, "registers"});
  EXPECT_EQ(ran.out, run_and_capture({{kSubject, "registers"}}).out);
  EXPECT_THAT(ran.err,
              testing::MatchesRegex("[^\n]*not the code that the plan was made for[^\n]*\n"));
  EXPECT_EQ(trials(), 0U);
}

TEST_F(Patched, TheRestOfThePlanAppliesWhereCodeMustNotChange) {
  Plan plan = patch_all({kSubject, "registers"});
  plan.huge_pages = {{PlanHugePages::Kind::globals}};
  write("plan", plan_as_text(plan));
  EXPECT_THAT(run_planned({kSubject, "huge"}, {kSubject, "forbid"}),
              testing::FieldsAre(ExitStatus(), "global 1, large 0, small 0\n",
                                 HasSubstr("forbids changing")));
}

TEST_F(Patched, AHopelessLoopGetsItsOwnBytesBack) {
  const char* program = PREFETCH_PROGRAMS "prefetch_short_walks";
  Plan plan = patch_all({program, "10"});
  std::erase_if(plan.loops, [](const PlanLoop& it) { return !it.place.starts_with("walk"); });
  write("plan", plan_as_text(plan));
  EXPECT_EQ(run_planned({program, "10"}).out, "30 same\n");
  EXPECT_EQ(run_planned({program, "100000000"}).out, "300000000 changed\n");
}

TEST_F(Patched, AHugeSiteHasOnlyItsLargeBlocks) {
  Plan plan = empty_plan();
  std::istringstream listing(run_and_capture({{"objdump", "-d", kSubject}}).out);
  for (std::string line; std::getline(listing, line);) {
    if (line.find("call") == line.npos || !line.ends_with("<_Znwm@plt>")) continue;
    plan.huge_pages.push_back({PlanHugePages::Kind::site, {0, std::stoul(line, nullptr, 16) + 5}});
  }
  write("plan", plan_as_text(plan));
  EXPECT_EQ(run_planned({kSubject, "huge"}).out, "global 0, large 1, small 0\n");
}

TEST_F(Patched, AHugeHeapHasLargeAndSmallBlocks) {
  Plan plan = empty_plan();
  plan.huge_pages = {{PlanHugePages::Kind::heap}};
  write("plan", plan_as_text(plan));
  EXPECT_EQ(run_planned({kSubject, "huge"}).out, "global 0, large 1, small 1\n");
}

TEST_F(Patched, AMissingAllocatorCostsOnlyAWarning) {
  Plan plan = empty_plan();
  plan.allocator = {path("libmimalloc.so.2")};
  plan.huge_pages = {{PlanHugePages::Kind::globals}};
  write("plan", plan_as_text(plan));
  EXPECT_THAT(run_planned({kSubject, "huge"}),
              testing::FieldsAre(ExitStatus(), "global 1, large 0, small 0\n",
                                 HasSubstr("is not installed")));
}

TEST_F(Patched, TheCautiousPlanHasTheLoopsThatRepeatOrCanLookAhead) {
  const auto loops_for = [&](const char* mode, const char* size) {
    return json({"tune", "--no-measure", "--cache", "32k,8,64+256k,8,64", "-o", "plan", "--",
                 EXAMPLES "scattered", mode, size, "8"})
        .at("loops");
  };
  const nlohmann::json chain = loops_for("chain", "30000");
  EXPECT_EQ(chain.at(0).at("function"), "follow");
  EXPECT_EQ(chain.at(0).at("stream_distance"), 16);
  EXPECT_EQ(loops_for("probe", "100000").at(0).at("look_ahead_distance"), 32);
  EXPECT_THAT(loops_for("restless", "30000").dump(), testing::Not(HasSubstr("follow")));
  // A node's second line is 168 bytes from its first.
  loops_for("lists", "8000");
  EXPECT_THAT(read("plan"), testing::ContainsRegex("stream [^\n]* 168"));
}

TEST_F(Patched, LoopsComeFromTheLongestTraceAlsoIfAllExceedAnExcerpt) {
  const std::string scattered = EXAMPLES "scattered";
  output(
      {"record", "-o", "/dev/null", "--trace", "short", "--", scattered, "probe", "400000", "6"});
  output(
      {"record", "-o", "/dev/null", "--trace", "long", "--", scattered, "chain", "30000", "300"});
  const nlohmann::json result =
      json({"tune", "--cache", "32k,8,64+256k,8,64", "-o", "plan", "short", "long"});
  EXPECT_EQ(result.at("loops").at(0).at("function"), "follow");
}

}  // namespace
}  // namespace refprof
