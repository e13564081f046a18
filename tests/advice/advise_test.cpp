// `advise` on real programs. The caches are small, so that short runs do not fit in them.

#include <filesystem>

#include "advice/findings.h"
#include "support/workspace.h"

namespace refprof {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

constexpr const char* kSmallCaches = "8k,8,64+32k,8,64+128k,8,64";

/// The traversal of that function which stalls most.
json traversal_in(const json& advice, const std::string& function) {
  for (const json& traversal : advice.at("traversals")) {
    if (traversal.at("function") == function) return traversal;
  }
  throw std::runtime_error("no traversal in " + function + ": " + advice.at("traversals").dump());
}

/// Such as "split+co-allocate/by-instance", best first.
Words changes_in(const json& advice) {
  Words names;
  for (const json& finding : advice.at("findings")) {
    std::string name;
    for (const std::string kind : finding.at("kinds")) name += (name.empty() ? "" : "+") + kind;
    const std::string placement = finding.at("placement");
    names.push_back(placement == "unchanged" ? name : name.append("/").append(placement));
  }
  return names;
}

class Advising : public testing::Test, protected Workspace {
 protected:
  nlohmann::json advise(const Words& words) const {
    Words all{"advise", "--cache", kSmallCaches};
    all.insert(all.end(), words.begin(), words.end());
    return json(all);
  }

  void record_book(const std::string& trace, const char* books, Words options = {}) const {
    options.insert(options.begin(), {"record", "-o", "/dev/null", "--trace", trace});
    options.insert(options.end(), {"--", EXAMPLES "book", "6400", books, "8"});
    output(options);
  }
};

TEST_F(Advising, FindsBothWalksOfTheBookAndRanksTheirFixes) {
  const nlohmann::json advice = advise({"--", EXAMPLES "book", "6400", "64", "8"});
  const nlohmann::json scan = traversal_in(advice, "exposure");
  EXPECT_EQ(scan.at("kind"), "pointer-chain");
  EXPECT_EQ(scan.at("type"), "Order");
  EXPECT_THAT(scan.at("link_fields"), ElementsAre("next"));
  EXPECT_THAT(scan.at("hot_fields"), UnorderedElementsAre("next", "live", "price", "qty"));
  EXPECT_EQ(scan.at("instances"), 64);
  EXPECT_EQ(scan.at("length"), 100);
  EXPECT_EQ(scan.at("repetitions"), 8);
  EXPECT_EQ(scan.at("stability"), 1);
  const nlohmann::json lookup = traversal_in(advice, "find");
  EXPECT_THAT(lookup.at("link_fields"), ElementsAre("hnext"));
  EXPECT_THAT(lookup.at("hot_fields"), UnorderedElementsAre("id", "hnext", "qty"));

  const Words changes = changes_in(advice);
  EXPECT_EQ(changes.at(0), "split+co-allocate/by-instance");
  ASSERT_THAT(changes, testing::Contains("reorder"));
  EXPECT_LT(std::ranges::find(changes, "co-allocate/by-instance"),
            std::ranges::find(changes, "reorder"));
  const nlohmann::json& best = advice.at("findings").at(0);
  EXPECT_EQ(best.at("function"), "exposure");
  EXPECT_THAT(best.at("file").get<std::string>(), testing::EndsWith("book.cpp"));
  EXPECT_THAT(best.at("fields"),
              UnorderedElementsAre("next", "live", "price", "qty", "id", "hnext"));
  // Prefetching pays on the long lists, and not on the short chains of the hash table.
  ASSERT_EQ(std::ranges::count(changes, "prefetch"), 1);
  const auto prefetch = std::ranges::find(changes, "prefetch") - changes.begin();
  EXPECT_EQ(advice.at("findings").at(prefetch).at("function"), "exposure");
}

TEST_F(Advising, AStrippedProgramGetsOffsets) {
  ASSERT_TRUE(run_and_capture({{"strip", EXAMPLES "book", "-o", path("book")}}).status.succeeded());
  const nlohmann::json advice = advise({"--", "./book", "6400", "64", "8"});
  const nlohmann::json& scan = advice.at("traversals").at(0);
  EXPECT_EQ(scan.at("type"), nullptr);
  EXPECT_THAT(scan.at("link_fields"), ElementsAre("+0xf8"));
  EXPECT_THAT(scan.at("hot_fields"), UnorderedElementsAre("+0x40", "+0x80", "+0xc8", "+0xf8"));
  EXPECT_EQ(changes_in(advice).at(0), "split+co-allocate/by-instance");
}

TEST_F(Advising, ATreeHasTwoLinksAlsoWhereOneInstructionLoadsBoth) {
  const nlohmann::json advice = advise({"--", EXAMPLES "tree", "5000", "10"});
  for (const char* function : {"total", "insert"}) {
    EXPECT_THAT(traversal_in(advice, function).at("link_fields"),
                UnorderedElementsAre("left", "right"));
  }
  EXPECT_EQ(traversal_in(advice, "total").at("length"), 5000);
  EXPECT_EQ(changes_in(advice).at(0), "split+co-allocate/by-visit");
}

TEST_F(Advising, AnArrayOfStructsIsSplit) {
  const nlohmann::json advice = advise({"--", EXAMPLES "particles", "10000", "20"});
  const nlohmann::json walk = traversal_in(advice, "advance");
  EXPECT_EQ(walk.at("kind"), "stride");
  EXPECT_EQ(walk.at("stride_bytes"), 176);
  EXPECT_EQ(changes_in(advice).at(0), "split");
  EXPECT_THAT(advice.at("findings").at(0).at("fields"),
              UnorderedElementsAre("position", "speed", "mass"));
}

TEST_F(Advising, TheCountBeforeAnArrayShiftsNoField) {
  const nlohmann::json advice = advise({"--", COUNTED});
  const nlohmann::json walk = traversal_in(advice, "worth");
  EXPECT_THAT(walk.at("hot_fields"), UnorderedElementsAre("price", "amount"));
  EXPECT_EQ(walk.at("length"), 10000);
  EXPECT_EQ(changes_in(advice).at(0), "split");
}

TEST_F(Advising, AMapsWalkIsPlacedInTheUsersCodeAndItsLinksStay) {
  const nlohmann::json advice = advise({"--", ORDERED});
  EXPECT_GT(traversal_in(advice, "weigh").at("stability"), 0.95);
  double shares = 0;
  for (const nlohmann::json& walk : advice.at("traversals"))
    shares += walk.at("stall_share").get<double>();
  EXPECT_LE(shares, 1);
  EXPECT_EQ(advice.at("findings").at(0).at("kind"), "container");
  const nlohmann::json best = finding_of_kind(advice, "split");
  EXPECT_THAT(best.at("fields"), ElementsAre("color", "parent", "left", "right", "value.first",
                                             "value.second.weight"));
  EXPECT_THAT(best.at("sketch").dump(), testing::Not(testing::HasSubstr("_Rb_tree")));
}

TEST_F(Advising, AChangeThatTwoWalksCallForIsToldOnce) {
  const nlohmann::json advice = advise({"--", EXAMPLES "lists", "30000", "50", "4"});
  EXPECT_EQ(std::ranges::count(changes_in(advice), "co-allocate/by-instance"), 1);
  EXPECT_EQ(advice.at("findings").at(0).at("function"), "main");
}

TEST_F(Advising, ASequentialSumGetsNoAdvice) {
  const nlohmann::json advice = advise({"--", ARRAYS, "sum"});
  EXPECT_EQ(traversal_in(advice, "add_numbers").at("kind"), "stride");
  EXPECT_THAT(advice.at("findings"), IsEmpty());
  EXPECT_THAT(advice.at("notes").dump(), HasAll({"nothing worth changing"}));
}

TEST_F(Advising, TellsAChainFromAGatherWithinOneBlock) {
  const nlohmann::json chain = traversal_in(advise({"--", ARRAYS, "arena"}), "follow_cells");
  EXPECT_THAT(chain.at("link_fields"), ElementsAre("after"));
  EXPECT_EQ(chain.at("length"), 20000);
  EXPECT_EQ(chain.at("instances"), 1);
  EXPECT_EQ(traversal_in(advise({"--", ARRAYS, "gather"}), "gather_cells").at("kind"), "indexed");
}

TEST_F(Advising, SaysWhenTheRunFitsInTheCache) {
  const nlohmann::json advice =
      json({"advise", "--cache", "32k,8,64+64m,16,64", "--", ARRAYS, "sum"});
  EXPECT_THAT(advice.at("notes").dump(), HasAll({"fits in the cache", "level 2"}));
}

TEST_F(Advising, SaysWhichFindingsHoldOnEveryInput) {
  record_book("many.trace", "64");
  record_book("one.trace", "1");
  const nlohmann::json advice = advise({"many.trace", "one.trace"});
  const Words changes = changes_in(advice);
  const auto holds = [&](const char* change) {
    return advice.at("findings")
        .at(std::ranges::find(changes, change) - changes.begin())
        .at("holds_on_all");
  };
  EXPECT_EQ(holds("co-allocate/by-instance"), false);
  EXPECT_EQ(holds("split+co-allocate/by-site"), true);
  EXPECT_EQ(advice.at("findings").at(0).at("holds_on_all"), true);

  output({"record", "-o", "/dev/null", "--trace", "other.trace", "--", ARRAYS, "sum"});
  EXPECT_THAT(run({"advise", "--limit", "1k", "one.trace", "other.trace"}),
              IsRefusal({"one.trace", "other.trace", "not of one program"}));
}

TEST_F(Advising, NamesNoLinkThatItHasNotSeen) {
  record_book("bare.trace", "64", {"--no-values"});
  const nlohmann::json advice = advise({"bare.trace"});
  EXPECT_THAT(traversal_in(advice, "exposure").at("link_fields"), IsEmpty());
  EXPECT_THAT(advice.at("notes").dump(), HasAll({"no loaded values"}));
}

TEST_F(Advising, TakesTheUsersWordForAType) {
  record_book("a.trace", "64");
  EXPECT_THAT(advise({"a.trace", "--type", "add_order=Order"}).at("sites").dump(),
              HasAll({"given by --type"}));
  EXPECT_THAT(run({"advise", "a.trace", "--type", "book.cpp:1=Order"}),
              IsRefusal({"book.cpp:1", "no such"}));
  EXPECT_THAT(run({"advise", "a.trace", "--type", "add_order=Nothing"}), IsRefusal({"Nothing"}));
  EXPECT_THAT(run({"advise", "a.trace", "--type", "Order"}), IsRefusal({"SITE=TYPE"}));
}

}  // namespace
}  // namespace refprof
