// Profiles of several builds of one program, as a user records and compares them.
#include "support/workspace.h"

namespace refprof {
namespace {

using testing::Contains;
using testing::DoubleNear;

class Builds : public testing::Test, protected Workspace {
 protected:
  /// Writes NAME.refprof and NAME.trace.
  void record(const std::string& name, const std::string& engine = "anchored") const {
    output({"record", "--engine", engine, "-o", name + ".refprof", "--trace", name + ".trace", "--",
            PROGRAMS "shop_" + name});
  }
  double overlap(const std::string& test, const std::string& train) const {
    return json({"compare", test + ".refprof", train + ".refprof"}).at("overlap").at("exact");
  }
  nlohmann::json diff(const std::string& before, const std::string& after) const {
    return json({"diff", before + ".refprof", after + ".refprof"});
  }
  double stream_misses(const std::string& run, const std::string& train) const {
    return json({"simulate", "--prefetchers", "streams", "--train", train + ".refprof",
                 run + ".trace"})
        .at("streams")
        .at("relative_misses");
  }
};

TEST_F(Builds, TheSameCodeGivesTheSameStreamsAndStall) {
  for (const char* engine : {"sequitur", "anchored"}) {
    record("base", engine);
    for (const char* name : {"edited", "relinked", "stripped"}) {
      SCOPED_TRACE(std::string(engine) + " " + name);
      record(name, engine);
      EXPECT_GE(overlap(name, "base"), 99);
      EXPECT_THAT(diff("base", name).at("stall").at("change_percent").get<double>(),
                  DoubleNear(0, 1));
    }
  }
  const double own = stream_misses("base", "base");
  EXPECT_LT(own, 0.5);
  EXPECT_NEAR(stream_misses("stripped", "stripped"), own, 0.02);
  EXPECT_NEAR(stream_misses("stripped", "base"), own, 0.02);
  EXPECT_THAT(output({"simulate", "--train", "base.refprof", "edited.trace"}),
              HasAll({"matched code makes 100.0%"}));
}

TEST_F(Builds, CutsInAGlobalDoNotDependOnWhereItIsFirstTouched) {
  for (const char* shelf : {"5", "77"})
    output({"record", "-o", shelf + std::string(".refprof"), "--", PROGRAMS "shop_base", shelf});
  EXPECT_GE(overlap("5", "77"), 99.9);
}

TEST_F(Builds, ATraceGivesTheCostsOfItsRecording) {
  record("base");
  output({"analyze", "base.trace", "-o", "again.refprof"});
  EXPECT_EQ(json({"report", "again.refprof"}).at("cost"),
            json({"report", "base.refprof"}).at("cost"));
}

TEST_F(Builds, ReportLeadsWithTheCostliestLoopAndItsFields) {
  record("base");
  const nlohmann::json loop = json({"report", "base.refprof"}).at("loops").at(0);
  EXPECT_EQ(loop.at("function"), "stock_value");
  EXPECT_EQ(loop.at("line"), 31);
  EXPECT_EQ(loop.at("references"), 20 * 6000 * 2);
  EXPECT_THAT(loop.at("bytes_per_line").get<double>(), DoubleNear(8, 1));
  EXPECT_EQ(loop.at("sites").at(0).at("line"), 17);
  EXPECT_THAT(
      output({"report", "base.refprof"}),
      HasAll(
          {"Loop 1: stock_value  stock.c:31\n  data 100% heap: shuffled_stock  stock.c:17  (Item::",
           "price", "next"}));
}

TEST_F(Builds, AFixShowsInItsLoopSiteAndFieldThoughTheLinesMoved) {
  record("base");
  record("compact");
  const nlohmann::json result = diff("base", "compact");
  const nlohmann::json& loop = result.at("loops").at(0);
  EXPECT_EQ(loop.at("line"), 61);
  EXPECT_EQ(loop.at("was").at("line"), 31);
  EXPECT_THAT(loop.at("misses").at("change_percent").get<double>(), DoubleNear(-44, 7));
  EXPECT_EQ(result.at("sites").at(0).at("line"), 47);
  EXPECT_EQ(result.at("sites").at(0).at("was").at("line"), 17);
  EXPECT_THAT(result.at("fields").at(0).at("field").get<std::string>(),
              testing::StartsWith("Item::"));
}

TEST_F(Builds, RenamedAndInlinedCodeIsMatchedAndTheRowsAddUp) {
  record("base");
  record("reworked");
  const nlohmann::json result = diff("base", "reworked");
  Words pairs;
  for (const nlohmann::json& row : result.at("functions")) {
    if (row.at("status") == "matched")
      pairs.push_back(row.at("was").at("function").dump() + row.at("function").dump());
  }
  EXPECT_THAT(pairs, Contains(R"("stock_value""value_of_stock")"));
  EXPECT_THAT(pairs, Contains(R"("sell""sell")"));
  for (const nlohmann::json& loop : result.at("loops")) {
    if (loop.at("status") != "matched") {
      EXPECT_LT(std::abs(loop.at("references").at("change").get<double>()), 10'000) << loop;
    }
  }
  for (const char* list : {"loops", "functions", "sites", "fields"}) {
    for (const char* key : {"/stall/old", "/stall/new", "/references/new", "/misses/old"}) {
      const nlohmann::json::json_pointer path(key);
      double sum = 0;
      for (const nlohmann::json& row : result.at(list)) sum += row.at(path).get<double>();
      EXPECT_NEAR(sum, result.at(path).get<double>(), 1e-3) << list << key;
    }
  }
}

TEST_F(Builds, AMergeOfBuildsIsOneProgram) {
  for (const char* name : {"base", "edited", "reworked"}) record(name);
  const CapturedRun merged = run({"merge", "-o", "all.refprof", "base.refprof", "edited.refprof"});
  EXPECT_THAT(merged.err, HasAll({"edited.refprof is of another build; 100.0%"}));
  EXPECT_GE(overlap("edited", "all"), 99);
  EXPECT_NEAR(stream_misses("edited", "all"), stream_misses("edited", "edited"), 0.02);
  output({"merge", "-o", "all.refprof", "base.refprof", "edited.refprof", "reworked.refprof"});
  const nlohmann::json loop = json({"report", "all.refprof"}).at("loops").at(0);
  EXPECT_EQ(loop.at("line"), 31);
  EXPECT_THAT(loop.at("references").get<double>(), DoubleNear(3 * 240'000, 20'000));
}

TEST_F(Builds, AnotherProgramIsRefused) {
  record("base");
  output({"record", "-o", "other.refprof", "--", EXAMPLES "lists", "2000", "5", "5"});
  EXPECT_THAT(run({"compare", "base.refprof", "other.refprof"}),
              IsRefusal({"not builds of one program", "shop_base", "lists"}));
  EXPECT_THAT(run({"simulate", "--train", "other.refprof", "base.trace"}),
              IsRefusal({"not builds of one program"}));
  EXPECT_THAT(output({"diff", "base.refprof", "other.refprof"}),
              HasAll({"next to no code in common"}));
}

TEST_F(Builds, AProfileMadeWithoutItsCodeDecidesNothing) {
  std::filesystem::copy_file(PROGRAMS "shop_base", path("shop"));
  output({"record", "-o", "with.refprof", "--trace", "t", "--", "./shop"});
  std::filesystem::remove(path("shop"));
  output({"analyze", "t", "-o", "without.refprof"});
  EXPECT_THAT(output({"compare", "with.refprof", "without.refprof"}),
              HasAll({"Only instructions", "put that build"}));
  const CapturedRun gate = run({"diff", "without.refprof", "with.refprof", "--fail-over", "5"});
  EXPECT_EQ(gate.status.code, 2);
  EXPECT_THAT(gate.err, HasAll({"without.refprof was made without the code of"}));
}

}  // namespace
}  // namespace refprof
