// Each export is read back by the tool that it is for.
#include <absl/strings/match.h>

#include "base/csv.h"
#include "base/error.h"
#include "features/advise/advice_report.h"
#include "features/report/profile_report.h"
#include "features/show/places.h"
#include "viewers/book_advice.h"

namespace refprof {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

class Exports : public testing::Test, protected Workspace {
 protected:
  /// What the tool prints for a file with these bytes. It must have no complaint.
  std::string viewed(Words tool, const std::string& bytes) const {
    write("export", bytes);
    tool.push_back(path("export"));
    const CapturedRun run =
        run_and_capture({.arguments = tool, .environment = {{"HOME", path("")}}});
    EXPECT_TRUE(run.status.succeeded());
    EXPECT_EQ(run.err, "");
    return run.out;
  }
  std::string pprof(Words options, const std::string& bytes) const {
    options.insert(options.begin(), {"go", "tool", "pprof", "-nodefraction=0"});
    return viewed(options, bytes);
  }
  std::string annotated(const std::string& bytes) const {
    return viewed({"callgrind_annotate", "--threshold=100", "--show-percs=no"}, bytes);
  }

  static std::vector<Words> csv_rows(const std::string& text) {
    std::vector<Words> rows;
    EXPECT_TRUE(read_csv(text, ',', [&](CsvRow& row) {
      rows.push_back(row.cells);
      return true;
    }));
    return rows;
  }

  Advice advice = book_advice(*this, kAwkward);
};

TEST_F(Exports, PprofShowsStallTimeByFunctionAndField) {
  const std::string bytes = advice_as_pprof(advice);
  EXPECT_TRUE(bytes.starts_with("\x1f\x8b"));
  const std::string top = pprof({"-top", "-unit=ns"}, bytes);
  EXPECT_THAT(top, HasAll({"Type: stall", "of 1000ns total", "scan" + kAwkward, "book+0x40"}));
  EXPECT_THAT(top, ContainsRegex("300ns +30.00% .* std::_Hashtable::find \\(inline\\)"));
  EXPECT_THAT(pprof({"-tags", "-sample_index=references"}, bytes),
              testing::AllOf(ContainsRegex("3000.0 \\(.*\\): Order::hnext"),
                             ContainsRegex("600.0 \\(.*\\): global: table in book"),
                             HasSubstr("Order::price" + kAwkward)));
}

TEST_F(Exports, PprofLabelsOnlyReferencesWhoseSiteIsKnown) {
  // Of the signature with two sites, only its one kept stream tells which instruction has which.
  const std::string bytes = profile_as_pprof(advice.profile);
  EXPECT_THAT(pprof({"-top"}, bytes), HasSubstr("of 10000 total"));
  EXPECT_THAT(pprof({"-top", "-sample_index=hot"}, bytes), HasSubstr("of 8500 total"));
  EXPECT_THAT(pprof({"-tags"}, bytes), testing::AllOf(ContainsRegex("6400.0 \\(.*\\): heap: add"),
                                                      ContainsRegex("100.0 \\(.*\\): global")));
}

TEST_F(Exports, CallgrindAnnotateShowsTotalsAndSource) {
  const std::string text = annotated(advice_as_callgrind(advice));
  EXPECT_THAT(text, ContainsRegex("1,000 +10,000 +PROGRAM TOTALS"));
  EXPECT_THAT(text, ContainsRegex("300 +3,000 +/usr/include/hashtable.h:lookup"));
  EXPECT_THAT(text, ContainsRegex("200 +3,200 +sum \\+= o->price;"));
  EXPECT_THAT(text, HasSubstr("scan" + kAwkward));
}

TEST_F(Exports, FunctionsOfOneNameStayApart) {
  const Frame inlined{"get", "/src/list.h", 5};
  const Profile profile{
      .runs = {{}},
      .catalog = {.modules = {{"/bin/app", "a"}, {"/lib/one.so", "1"}, {"/lib/two.so", "2"}},
                  .instructions = {{{0, 0x10}, {{"work", "/src/a.c", 1}}},
                                   {{0, 0x20}, {{"work", "/src/b.c", 1}}},
                                   {{1, 0x10}, {{"init", "/src/plugin.c", 1}}},
                                   {{2, 0x10}, {{"init", "/src/plugin.c", 1}}},
                                   {{1, 0x20}, {{"bare"}}},
                                   {{2, 0x20}, {{"bare"}}},
                                   {{0, 0x30}, {inlined, {"scan", "/src/x/util.c", 1}}},
                                   {{0, 0x40}, {inlined, {"scan", "/src/y/util.c", 1}}}}},
      .loads = 116,
      .references_by_pc = {11, 12, 13, 14, 15, 16, 17, 18}};
  const std::string bytes = profile_as_callgrind(profile);
  EXPECT_THAT(bytes, HasAll({"fn=(1) work\n", "fn=(2) work\n"}));
  const std::string rows = viewed({"callgrind_annotate", "--auto=no", "--threshold=100",
                                   "--show-percs=no", "--show=references"},
                                  bytes);
  for (const char* row : {"11 +/src/a.c:work ", "12 +/src/b.c:work ", "13 +/src/plugin.c:init .one",
                          "14 +/src/plugin.c:init .two", "15 +...:bare .one", "16 +...:bare .two",
                          "17 +/src/list.h:scan ./src/x/", "18 +/src/list.h:scan ./src/y/"}) {
    EXPECT_THAT(rows, ContainsRegex(row));
  }
  const std::string top = pprof({"-top"}, profile_as_pprof(profile));
  for (const char* row : {" 11 [^\n]* work .a.c", " 12 [^\n]* work .b.c", " 13 [^\n]* init .one",
                          " 14 [^\n]* init .two", " 15 [^\n]* bare .one", " 16 [^\n]* bare .two",
                          " 35 [^\n]* get .inline", " 17 [^\n]* scan ./src/x/"}) {
    EXPECT_THAT(top, ContainsRegex(row));
  }
}

TEST_F(Exports, CsvKeepsTextAsText) {
  advice.sites[0].layout.name = "=1+1";
  const std::vector<Words> findings = csv_rows(advice_as_csv(advice, 2));
  ASSERT_EQ(findings.size(), 3);
  EXPECT_EQ(findings[0].size(), findings[1].size());
  EXPECT_THAT(
      std::span(findings[1]).first(5),
      ElementsAre("1", "split co-allocate", "'=1+1", "next price" + kAwkward, "scan" + kAwkward));
  EXPECT_THAT(
      csv_rows(profile_as_csv(advice.profile, 1)).back(),
      ElementsAre("1", "6000", "60", "4", "20", "scan" + kAwkward, path("book" + kAwkward + ".cpp"),
                  "2", HasSubstr("heap: add"), "book+0x10 book+0x20 book+0x10 book+0x20"));
}

TEST_F(Exports, AllAgreeWithTheReportOfARealProgram) {
  output({"record", "-o", "p", "--", LIST_PROGRAM, "1000", "50"});
  const nlohmann::json report = json({"report", "p"});
  const auto references = report["references"].get<uint64_t>();
  const auto hot = report["hot_references"].get<uint64_t>();
  const auto as = [&](const std::string& format) {
    return output({"report", "p", "--format", format});
  };
  EXPECT_THAT(pprof({"-top"}, as("pprof")),
              HasAll({"File: list_debug", fmt::format("for {0}, 100% of {0} total", references)}));
  // The C library's source is not there to annotate.
  EXPECT_THAT(
      viewed({"callgrind_annotate", "--auto=no", "--show-percs=no"}, as("callgrind")),
      ContainsRegex(fmt::format("{} +{} +PROGRAM TOTALS", grouped(references), grouped(hot))));
  EXPECT_THAT(viewed({"dot", "-Tplain"}, as("dot")), HasAll({"node n0 ", "list.cpp:"}));

  const std::vector<Words> rows = csv_rows(as("csv"));
  uint64_t heat = 0;
  for (const Words& row : std::span(rows).subspan(1)) heat += std::stoull(row[1]);
  EXPECT_EQ(heat, hot);
}

TEST_F(Exports, AdviceOnARealProgramAccountsForEveryReference) {
  output({"record", "-o", "p", "--trace", "t", "--", LIST_PROGRAM, "1000", "50"});
  const auto references = json({"advise", "t"})["references"].get<uint64_t>();
  const std::string bytes = output({"advise", "t", "--format", "pprof"});
  EXPECT_THAT(pprof({"-top", "-sample_index=references"}, bytes),
              HasSubstr(fmt::format("of {} total", references)));
  // Each link is stored once, and loaded in every walk.
  EXPECT_THAT(pprof({"-tags", "-sample_index=references"}, bytes),
              ContainsRegex("51000.0 \\(.*\\): shop::Order::next"));
  EXPECT_THAT(output({"advise", "t", "--format", "callgrind"}),
              ContainsRegex(fmt::format("summary: [0-9]+ {}\n", references)));
}

TEST_F(Exports, PlainEventCountsAreExportedToo) {
  write("counts.csv", "open,30\nclose,10\n");
  EXPECT_THAT(pprof({"-top"}, output({"report", "counts.csv", "--format", "pprof"})),
              ContainsRegex("30 +75.00% .* open"));
}

}  // namespace
}  // namespace refprof
