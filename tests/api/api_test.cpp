// The library against the commands, on one trace.
#include "refprof/refprof.h"
#include "support/errors.h"
#include "support/workspace.h"

namespace refprof::v1 {
namespace {

void feed_walks(TraceFeed& feed, uint64_t nodes) {
  for (uint64_t node = 1; node <= nodes; ++node) feed.allocate(9, 4096 * node, 32);
  for (uint64_t step = 0; step < 10 * nodes; ++step) {
    const uint64_t start = 4096 * (1 + step * step * step % nodes);
    feed.load(1, start + 8 * (step % 3));
    if (step % nodes % 7 == 0) feed.store(2, start, 4);
  }
  feed.deallocate(4096);
}

class Library : public testing::Test, protected Workspace {
 protected:
  Trace saved(const std::string& name, uint64_t nodes) {
    TraceFeed feed(path(name));
    feed_walks(feed, nodes);
    return feed.finish();
  }
};

TEST_F(Library, GivesTheProfileOfAnalyze) {
  const Profile profile = analyze(
      saved("a.trace", 503),
      {.engine = Engine::sequitur, .min_length = 3, .max_length = 9, .threshold = 12, .skip = 7});
  output({"analyze", "a.trace", "--engine", "sequitur", "--min-length", "3", "--max-length", "9",
          "--threshold", "12", "--skip", "7"});
  profile.save(path("b.refprof"));
  EXPECT_EQ(read("b.refprof"), read("a.refprof"));

  const nlohmann::json report = json({"report", "a.refprof"});
  EXPECT_EQ(profile.references(), 5030 + 720 - 7);
  EXPECT_EQ(profile.coverage(), report.at("coverage"));
  EXPECT_EQ(profile.threshold(), 12);
  const std::vector<Signature> signatures = Profile::load(path("a.refprof")).signatures(2);
  ASSERT_EQ(signatures.size(), 2);
  EXPECT_EQ(signatures[1].heat, report.at("signatures")[1].at("heat"));
  EXPECT_EQ(signatures[1].instructions.size(), report.at("signatures")[1].at("length"));
  EXPECT_THAT(signatures[1].instructions[0].offset, testing::AnyOf(1, 2));
}

TEST_F(Library, ComparesMergesAndSimulatesAsTheCommandsDo) {
  const Trace trace = saved("a.trace", 503);
  const Profile a = analyze(trace);
  const Profile b = analyze(saved("b.trace", 317));
  a.save(path("a.refprof"));
  b.save(path("b.refprof"));

  const nlohmann::json compared = json({"compare", "a.refprof", "b.refprof"});
  EXPECT_EQ(compare(a, b).exact_overlap, compared.at("overlap").at("exact"));
  EXPECT_EQ(compare(a, b).set_overlap, compared.at("overlap").at("set"));
  EXPECT_NEAR(compare(a, b).similarity, compared.at("similarity"), 1e-9);

  output({"merge", "--unscaled", "-o", "both.refprof", "a.refprof", "b.refprof"});
  merge({a, b}, false).save(path("own.refprof"));
  EXPECT_EQ(read("own.refprof"), read("both.refprof"));

  const nlohmann::json simulated =
      json({"simulate", "--cache", "4k,full,64", "--train", "b.refprof", "a.trace"});
  const Simulation own = simulate(trace, "4k,full,64", {b});
  EXPECT_EQ(own.accesses, simulated.at("accesses"));
  EXPECT_EQ(own.base_misses, simulated.at("base").at("misses"));
  EXPECT_EQ(own.stride_misses, simulated.at("stride").at("misses"));
  EXPECT_EQ(own.stream_misses, simulated.at("streams").at("misses"));
}

TEST_F(Library, ReadsANamelessTraceAgainAndOtherFormats) {
  TraceFeed feed;
  feed_walks(feed, 503);
  const Trace nameless = feed.finish();
  saved("a.trace", 503);
  output({"dump", "--format", "csv", "-o", "a.csv", "a.trace"});
  const Profile from_csv = analyze(Trace::open(path("a.csv"), "csv"));
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_EQ(compare(analyze(nameless), from_csv).exact_overlap, 100);
  }
  EXPECT_THAT([&] { feed.gap(); }, FailsWith("finished"));
}

TEST_F(Library, ThrowsTheOneError) {
  EXPECT_THAT([&] { Trace::open(path("none")); }, FailsWith("none", "No such file"));
  const Trace trace = saved("a.trace", 11);
  EXPECT_THAT([&] { Trace::open(path("a.trace"), "tape"); }, FailsWith("tape"));
  EXPECT_THAT([&] { Profile::load(path("a.trace")); }, FailsWith("not a profile"));
  EXPECT_THAT([&] { analyze(trace, {.max_length = 1}); }, FailsWith("length"));
  EXPECT_THAT([&] { analyze(trace, {.sample = 0}); }, FailsWith("sample"));
  EXPECT_THAT([&] { simulate(trace, "big"); }, FailsWith("SIZE"));
  EXPECT_THAT([&] { compare(analyze(trace), analyze(trace, {.max_length = 8})); },
              FailsWith("length"));
  EXPECT_THAT([] { merge({}); }, FailsWith("no profile"));
  EXPECT_THAT([] { Sequitur().append(std::array{1U << 31}); }, FailsWith("limit"));
}

TEST(LibrarySequitur, FindsTheRuleOfARepeat) {
  Sequitur sequitur;
  EXPECT_EQ(sequitur.grammar(), Grammar(1));
  sequitur.append(std::array{7U, 8U, 9U, 7U});
  sequitur.append(std::array{8U});
  EXPECT_EQ(sequitur.grammar(),
            Grammar({{{true, 1}, {false, 9}, {true, 1}}, {{false, 7}, {false, 8}}}));
}

}  // namespace
}  // namespace refprof::v1
