// `refprof simulate` on small traces.

#include "support/test_trace.h"
#include "support/workspace.h"

namespace refprof {
namespace {

class SimulateCommand : public testing::Test, protected Workspace {
 protected:
  /// Writes NAME.trace and NAME.refprof. Each loop walks 1,000 lines of its own ten times.
  void save(const std::string& name, const std::vector<uint64_t>& loops,
            const std::string& program = "app") const {
    TestTrace trace = TestTrace::of_program(program);
    for (const uint64_t loop : loops) {
      const uint64_t start = TestTrace::kHeap + loop * 64000;
      trace.allocate(start, 64000, TestTrace::kCode + 0x100 + loop);
      for (int step = 0; step < 10000; ++step) {
        trace.load(TestTrace::kCode + loop, start + step % 1000 * 64);
      }
    }
    trace.save(path(name + ".trace"));
    output({"analyze", "-o", name + ".refprof", "--coverage", "100", name + ".trace"});
  }
};

/// A loop's first walk, and the start of its second.
constexpr int kMissesLeft = 1000 + 1;

TEST_F(SimulateCommand, FiguresFollowTheirFormulas) {
  save("a", {1});
  const nlohmann::json result = json({"simulate", "--lead", "5", "a.trace"});
  EXPECT_EQ(result.at("accesses"), 10000);
  EXPECT_EQ(result.at("base").at("misses"), 10000);
  const nlohmann::json& streams = result.at("streams");
  EXPECT_EQ(streams.at("misses"), kMissesLeft);
  // The last of the 9,000 prefetches is for a walk that never comes.
  const std::map<std::string, double> figures{
      {"miss_rate", 0.1001}, {"relative_misses", 0.1001}, {"coverage", 0.8999},
      {"issued", 9000},      {"accuracy", 8999.0 / 9000}, {"extra_traffic", 0.0001},
      {"arrays", 50},        {"array_bytes", 50 * 176},   {"late_share", 4 * 450.0 / 8999}};
  for (const auto& [key, figure] : figures) EXPECT_NEAR(streams.at(key), figure, 1e-9) << key;
  for (const char* places : {"by_line", "by_origin", "by_signature"}) {
    EXPECT_EQ(result.at(places).at(0).at("removed"), 8999) << places;
  }
  EXPECT_THAT(output({"simulate", "a.trace"}),
              HasAll({"8 KiB, fully associative, 64-byte lines", "streams, ideal", "0.100", "90.0%",
                      "8,999", "20x | app+0x1001"}));
}

TEST_F(SimulateCommand, TrainsOnWhatAllProfilesHave) {
  save("a", {1, 2});
  save("b", {2, 3});
  save("c", {1, 2, 3});
  const nlohmann::json result =
      json({"simulate", "--train", "a.refprof", "--train", "b.refprof", "--ideal", "c.trace"});
  EXPECT_EQ(result.at("streams").at("misses"), 20000 + kMissesLeft);
  EXPECT_EQ(result.at("ideal").at("misses"), 3 * kMissesLeft);
  EXPECT_EQ(result.at("outside_signatures").at("base_misses"), 20000);
  output({"merge", "-o", "ab.refprof", "a.refprof", "b.refprof"});
  EXPECT_EQ(json({"simulate", "--train", "ab.refprof", "--ideal", "c.trace"}), result);
}

TEST_F(SimulateCommand, SaysWhyTrainingDidNotHelp) {
  save("a", {1});
  save("b", {2});
  EXPECT_THAT(output({"simulate", "--train", "a.refprof", "b.trace"}),
              HasAll({"under a tenth of the misses"}));
  EXPECT_THAT(output({"simulate", "--train", "a.refprof", "--train", "b.refprof", "b.trace"}),
              HasAll({"no signature to prefetch from"}));
  EXPECT_THAT(output({"simulate", "--max-arrays", "5", "b.trace"}), HasAll({"--max-arrays"}));
  EXPECT_THAT(output({"simulate", "--lead", "20", "b.trace"}), HasAll({"come late"}));
}

TEST_F(SimulateCommand, CachesInOnePassDoNotAffectEachOther) {
  save("a", {1, 2});
  const Words shapes{"4k,2,32+96k,3,64", "64k,full,64"};
  const nlohmann::json both =
      json({"simulate", "--tlb", "8,2,4k", "--cache", shapes[0], "--cache", shapes[1], "a.trace"});
  for (size_t index = 0; index < shapes.size(); ++index) {
    EXPECT_EQ(both.at("configurations").at(index),
              json({"simulate", "--tlb", "8,2,4k", "--cache", shapes[index], "a.trace"})
                  .at("configurations")
                  .at(0));
  }
  EXPECT_EQ(both.at("base").at("outer_misses").at(0), 2000);
}

TEST_F(SimulateCommand, AWindowIsLikeATraceThatEndsThere) {
  save("a", {1});
  save("b", {1, 2});
  EXPECT_EQ(json({"simulate", "--limit", "10k", "b.trace"}).at("configurations"),
            json({"simulate", "a.trace"}).at("configurations"));
}

TEST_F(SimulateCommand, AnEmptyRunHasNoMisses) {
  save("a", {});
  EXPECT_THAT(output({"simulate", "a.trace"}), HasAll({"there are no references"}));
  EXPECT_EQ(json({"simulate", "a.trace"}).at("streams").at("relative_misses"), 1);
}

TEST_F(SimulateCommand, RefusesWhatCannotBeSimulated) {
  save("a", {1});
  save("other", {1}, "other");
  EXPECT_THAT(run({"simulate", "--cache", "8k,3,64", "a.trace"}),
              IsRefusal({"--cache 8k,3,64", "3 ways"}));
  EXPECT_THAT(run({"simulate", "--tlb", "64", "a.trace"}), IsRefusal({"--tlb 64", "ENTRIES"}));
  EXPECT_THAT(run({"simulate", "--counter-bits", "9", "a.trace"}), IsRefusal({"from 1 to 8"}));
  EXPECT_THAT(run({"simulate", "--train", "other.refprof", "a.trace"}),
              IsRefusal({"other.refprof", "build"}));
  EXPECT_THAT(run({"simulate", "--train", "a.refprof", "--keep-stack", "a.trace"}),
              IsRefusal({"a.refprof", "without --keep-stack"}));
  EXPECT_THAT(run({"simulate", "-o", "a.trace", "a.trace"}), IsRefusal({"would replace"}));
}

}  // namespace
}  // namespace refprof
