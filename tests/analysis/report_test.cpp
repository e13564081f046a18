// The words, numbers and totals in the report of a profile.
#include <gmock/gmock.h>

#include <numeric>

#include "features/report/profile_report.h"
#include "features/show/places.h"
#include "support/ids.h"
#include "support/properties.h"
#include "support/test_trace.h"
#include "support/workspace.h"

namespace refprof {
namespace {

/// PC n is in the function of the n-th letter, on line n + 1.
Catalog catalog_of_letters() {
  Catalog catalog{.modules = {{}, {"/bin/app", "app"}}};
  for (uint32_t pc = 0; pc < 4; ++pc) {
    const std::string name(1, static_cast<char>('a' + pc));
    catalog.instructions.push_back({{1, 16 * pc}, {{name, "/src/x.c", pc + 1}}});
  }
  return catalog;
}

TEST(Signatures, ShowALoopOnce) {
  const std::vector<PcId> pcs = pc_ids({2, 0, 1, 0, 1, 0, 1, 0, 3, 3});
  EXPECT_THAT(describe_pcs(catalog_of_letters(), pcs),
              testing::ElementsAre("       c  x.c:3",  //
                                   "  3x | a  x.c:1",  //
                                   "     | b  x.c:2",  //
                                   "       a  x.c:1",  //
                                   "  2x | d  x.c:4"));
}

/// Reads `describe_pcs` of `catalog_of_letters` back.
std::vector<PcId> unfold(const Words& lines) {
  std::vector<PcId> pcs;
  std::vector<PcId> body;
  int turns = 0;
  const auto end_loop = [&] {
    for (; turns > 0; --turns) pcs.insert(pcs.end(), body.begin(), body.end());
    body.clear();
  };
  for (const std::string& line : lines) {
    if (!line.starts_with("     |")) {
      end_loop();
      turns = line[5] == '|' ? std::stoi(line) : 1;
    }
    const size_t bracket = line.find('(');
    const size_t count = bracket == std::string::npos ? 1 : std::stoul(line.substr(bracket + 1));
    body.insert(body.end(), count, static_cast<PcId>(line[7] - 'a'));
  }
  end_loop();
  return pcs;
}

TEST(Signatures, LoseNothingByFolding) {
  EXPECT_TRUE(rc::check([] {
    const std::vector<PcId> pcs = pc_ids(pick_many(pick(1, 4)));
    RC_ASSERT(unfold(describe_pcs(catalog_of_letters(), pcs)) == pcs);
  }));
}

TEST(Signatures, NameCodeAsWellAsIsKnown) {
  const Catalog catalog = catalog_of_letters();
  const auto name = [&](const Instruction& instruction) { return describe(catalog, instruction); };
  EXPECT_EQ(name({{1, 0x2a}, {{"next", "/src/list.h", 3}, {"walk", "/src/x.c", 9}}}),
            "next  list.h:3, inlined in walk  x.c:9");
  EXPECT_EQ(name({{1, 0x2a}, {{"walk"}}}), "walk  app+0x2a");
  EXPECT_EQ(name({{1, 0x2a}}), "app+0x2a");
  EXPECT_EQ(name({{0, 0x2a}}), "0x2a");
}

TEST(Numbers, AreGroupedAndScaled) {
  EXPECT_EQ(grouped(999.0), "999");
  EXPECT_EQ(grouped(-123456.0), "-123,456");
  EXPECT_EQ(counted(1, "stream"), "1 stream");
  EXPECT_EQ(counted(1234567, "stream"), "1,234,567 streams");
  EXPECT_EQ(byte_size(1023), "1023 B");
  EXPECT_EQ(byte_size(3 << 19), "1.5 MiB");
}

double sum_of(const nlohmann::json& list, const char* key) {
  double sum = 0;
  for (const nlohmann::json& item : list) sum += item.at(key).get<double>();
  return sum;
}

/// 1,600 loads of a list, 300 stores to a global and 100 loads that do not repeat.
Profile profile_of_three_parts() {
  TestTrace trace = TestTrace::of_program().walk_list(200, 4);
  for (int turn = 0; turn < 300; ++turn) trace.store(TestTrace::kCode + 0x40, TestTrace::kGlobals);
  for (uint64_t at = 0; at < 100; ++at) trace.thread(1).load(TestTrace::kCode + 0x50, 8 * at);
  return trace.profile();
}

TEST(Report, HasTotalsThatAddUpInJson) {
  const auto report = nlohmann::json::parse(profile_as_json(profile_of_three_parts(), SIZE_MAX));
  EXPECT_EQ(report.at("references"), 2000);
  EXPECT_EQ(report.at("loads"), 1700);
  EXPECT_EQ(report.at("stores"), 300);
  EXPECT_EQ(report.at("allocations"), 200);
  EXPECT_EQ(report.at("threads"), 2);
  const double hot = sum_of(report.at("signatures"), "heat");
  EXPECT_THAT(hot, testing::AllOf(testing::Ge(1800), testing::Le(1900)));
  EXPECT_EQ(report.at("hot_references"), hot);
  EXPECT_EQ(report.at("cold_references"), 2000 - hot);
  EXPECT_DOUBLE_EQ(report.at("coverage").get<double>(), hot / 20);
  EXPECT_EQ(sum_of(report.at("streams"), "heat"), hot);
  EXPECT_EQ(sum_of(report.at("instructions"), "references"), 2000);
  for (const nlohmann::json& signature : report.at("signatures")) {
    EXPECT_EQ(signature.at("heat"), sum_of(signature.at("touches"), "heat"));
  }
}

TEST(Report, AccountsInTextForTheSignaturesThatItLeavesOut) {
  const Profile profile = profile_of_three_parts();
  const double first = profile.signatures.at(0).heat;
  const std::string text = profile_as_text(profile, 1);
  EXPECT_THAT(text, HasAll({"2,000  = 1,700 loads + 300 stores; 2 threads, 200 allocations",
                            "heat " + grouped(first), "heat " + grouped(profile.hot_heat() - first),
                            counted(profile.signatures.size() - 1, "other signature")}));
  EXPECT_THAT(text, testing::Not(testing::HasSubstr("#2")));
}

TEST(Report, SaysWhyCoverageFallsShort) {
  EXPECT_THAT(profile_notes(profile_of_three_parts()), testing::IsEmpty());
  EXPECT_THAT(profile_notes(TestTrace::of_program().walk_list(100, 1).profile()),
              testing::ElementsAre(HasAll({"short of 90%", "100%, is in app", "visited once"})));
  EXPECT_THAT(
      profile_notes(TestTrace::of_program("ld-linux-x86-64.so.2").walk_list(100, 1).profile()),
      testing::ElementsAre(HasAll({"dynamic loader", "--skip 200"})));
  EXPECT_THAT(profile_notes(TestTrace::of_program().walk_list(9, 1).profile({{.skip = 18}})),
              testing::ElementsAre(HasAll({"no references", "--skip"})));
}

TEST(Report, NeverRoundsAShortfallAway) {
  const Profile profile{.catalog = {.modules = {{}}, .instructions = {{}}},
                        .loads = 100'000,
                        .references_by_pc = {100'000},
                        .signatures = {{.pcs = pc_ids({0}), .heat = 89'999}}};
  EXPECT_THAT(profile_notes(profile), testing::ElementsAre(HasAll({"89.99%, short of 90%"})));
}

TEST(Report, KeepsOddNamesHarmless) {
  const Profile profile = TestTrace::of_program("a\033[2J\n\"\xff").walk_list(50, 4).profile();
  EXPECT_THAT(profile_as_text(profile, 5), testing::Not(testing::HasSubstr("\033")));
  EXPECT_EQ(nlohmann::json::parse(profile_as_json(profile, 5))["runs"][0]["command"][0],
            "a\033[2J\n\"\uFFFD");
}

}  // namespace
}  // namespace refprof
