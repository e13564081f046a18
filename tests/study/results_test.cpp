// The files and the page that a study writes.
#include "base/csv.h"
#include "features/show/html.h"
#include "study/study_workspace.h"
#include "support/browser.h"
#include "support/test_trace.h"

namespace refprof {
namespace {

/// A study of three ready traces, which share a list walk and have one each of their own.
class TraceStudy : public testing::Test {
 protected:
  TraceStudy() {
    for (const int input : {1, 2, 3}) {
      TestTrace::of_program()
          .walk_list(300 * input, 6)
          .walk_list(400, 3 + input, TestTrace::kCode + 0x100 * input)
          .save(work.path(fmt::format("{}.trace", input)));
    }
  }

  /// The one row of the table that has these values.
  nlohmann::json row(const std::string& table, const nlohmann::json& wanted) const {
    std::vector<nlohmann::json> rows = work.results()[table];
    std::erase_if(rows, [&](const nlohmann::json& it) {
      nlohmann::json updated = it;
      updated.update(wanted);
      return updated != it;
    });
    EXPECT_EQ(rows.size(), 1) << table << wanted;
    return rows.at(0);
  }

  static constexpr const char* kTraces = "trace = '{input}.trace'\ninputs = [1, 2, 3]\n";
  static constexpr const char* kBothEngines = "lengths = [5]\nengines = ['anchored', 'sequitur']";
  StudyWorkspace work;
};

size_t occurrences(const std::string& text, const std::string& part) {
  return Words(absl::StrSplit(text, part)).size() - 1;
}

TEST_F(TraceStudy, AgreesWithTheSingleCommands) {
  work.describe(std::string(kTraces) + "skip = 100", kBothEngines);
  ASSERT_THAT(work.study(), RanJobs(6, 0));
  for (const std::string engine : {"anchored", "sequitur"}) {
    for (const int length : {5, 20}) {
      for (const std::string input : {"1", "2", "3"}) {
        work.output({"analyze", input + ".trace", "-o", input, "--skip", "100", "--engine", engine,
                     "--max-length", std::to_string(length)});
      }
      const nlohmann::json alone = work.json({"compare", "3", "1"})["overlap"];
      const nlohmann::json pair =
          row("pairs", {{"engine", engine}, {"length", length}, {"first", "1"}, {"second", "3"}});
      for (const char* match : {"exact", "set", "hybrid", "instruction"}) {
        EXPECT_NEAR(pair[match].get<double>(), alone[match].get<double>(), 1e-3) << match;
      }
    }
    const nlohmann::json alone = work.json(
        {"simulate", "2.trace", "--skip", "100", "--train", "1", "--train", "3", "--ideal"});
    const nlohmann::json misses = row("misses", {{"engine", engine}, {"input", "2"}});
    EXPECT_EQ(misses["accesses"], alone["accesses"]);
    for (const char* kind : {"base", "stride", "ideal"})
      EXPECT_EQ(misses[kind], alone[kind]["misses"]);
    EXPECT_EQ(misses["expected"], alone["streams"]["misses"]);
    EXPECT_LT(misses["ideal"], misses["expected"]);
    EXPECT_LT(misses["expected"], misses["base"]);
  }
}

TEST_F(TraceStudy, HasEachTableAsCsvAndJson) {
  work.describe(kTraces, kBothEngines);
  const nlohmann::json printed = work.json({"study", "app.toml"});
  EXPECT_EQ(printed, work.results());
  for (const char* table : {"summary", "inputs", "profiles", "pairs", "lengths", "training",
                            "categories", "choices", "misses"}) {
    std::vector<Words> lines;
    read_csv(work.read(fmt::format("app.study/{}.csv", table)), ',', [&](CsvRow& line) {
      lines.push_back(line.cells);
      return true;
    });
    ASSERT_EQ(lines.size(), printed[table].size() + 1) << table;
    for (size_t column = 0; column < lines.back().size(); ++column) {
      const nlohmann::json& cell = printed[table].back().at(lines.front().at(column));
      if (cell.is_array()) continue;
      EXPECT_EQ(lines.back()[column], cell.is_string() ? cell.get<std::string>() : cell.dump());
    }
  }
  EXPECT_THAT(work.read("app.study/signatures.csv"), HasAll({",same_order,3,", ",unmatched,1,"}));
  EXPECT_THAT(work.study().out, testing::ContainsRegex("\n  app +3 .* all 3\n"));
}

TEST_F(TraceStudy, RedoesAChangedTraceAndWhatItTrains) {
  work.describe(kTraces);
  ASSERT_THAT(work.study(), RanJobs(6, 0));
  TestTrace::of_program().walk_list(50, 5).save(work.path("2.trace"));
  EXPECT_THAT(work.study(), RanJobs(4, 2));
}

TEST_F(TraceStudy, SetsAsideAProgramWhoseTracesAreOfDifferentBuilds) {
  TestTrace::of_program("other").walk_list(50, 5).save(work.path("other.trace"));
  work.describe(std::string(kTraces) +
                    "[[program]]\nname = 'mixed'\ntrace = '{input}.trace'\ninputs = [1, 'other']",
                "lengths = [20]\nsimulate = false");
  const CapturedRun run = work.study();
  EXPECT_EQ(run.status, ExitStatus{2});
  EXPECT_THAT(run.err, HasAll({"compare mixed: 1 and other are not of one program"}));
  EXPECT_EQ(row("summary", {{"program", "app"}})["ideal"], nullptr);
}

TEST_F(TraceStudy, DrawsItsPageForEitherEngine) {
  work.describe(kTraces, kBothEngines);
  ASSERT_THAT(work.study(), RanJobs(6, 0));
  for (const std::string engine : {"anchored", "sequitur"}) {
    const LoadedPage page = load_page(work.path("app.study/study.html"), engine);
    EXPECT_THAT(page.console, testing::IsEmpty());
    // Chart.js gives a canvas its style when it takes it over.
    EXPECT_EQ(occurrences(page.dom, "style=\"display: block; box-sizing: border-box;"), 8);
    const double exact = row("summary", {{"engine", engine}})["exact"];
    EXPECT_THAT(page.dom, HasAll({"aria-pressed=\"true\">" + engine, "Figure 3", "Figure 9",
                                  fmt::format(">{:.1f}<", exact)}));
  }
}

TEST_F(TraceStudy, KeepsNamesAsTextAndTakesFewInputs) {
  const std::string name = "=</script><img src=x>\"&,<!--";
  work.describe(fmt::format(R"(trace = '1.trace'
      inputs = ['{0}']
      [[program]]
      name = '{0}'
      inputs = [{{name = '{0}', trace = '1.trace'}}, {{name = 2, trace = '2.trace'}},
                {{name = 'gone', trace = '{0}'}}])",
                            name));
  EXPECT_THAT(work.study().out, testing::ContainsRegex("app +1( +-){6} +0\\.[0-9]+ +- +- +-\n"));
  EXPECT_EQ(row("misses", {{"program", "app"}})["expected"], nullptr);
  EXPECT_THAT(work.read("app.study/summary.csv"),
              HasAll({"\n\"'=</script><img src=x>\"\"&,<!--\",anchored,2,"}));
  const LoadedPage page = load_page(work.path("app.study/study.html"));
  EXPECT_THAT(page.console, testing::IsEmpty());
  EXPECT_THAT(page.dom, HasAll({"<b>=&lt;/script&gt;&lt;img src=x&gt;\"&amp;,&lt;!--</b>",
                                "These failed", "/gone/profile.log"}));
}

TEST(HtmlPage, KeepsItsTitleAsTextAndShowsItsErrorsToTheBrowser) {
  const Workspace work;
  work.write("page", html_text({"</title>&lt;",
                                "<p>text</p>",
                                {{"word", "</SCRIPT>"}},
                                "throw new Error(document.title + data.word);"}));
  const LoadedPage page = load_page(work.path("page"));
  EXPECT_THAT(page.console, testing::ElementsAre(HasAll({"Error: </title>&lt;</SCRIPT>"})));
  EXPECT_THAT(page.dom, HasAll({"<p>text</p>"}));
}

}  // namespace
}  // namespace refprof
