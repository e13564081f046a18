// The page of `report` and `advise`, in a real browser.
#include <absl/strings/str_replace.h>

#include "analysis/profile/profile_file.h"
#include "features/advise/advice_report.h"
#include "features/report/profile_report.h"
#include "support/browser.h"
#include "viewers/book_advice.h"

namespace refprof {
namespace {

using testing::HasSubstr;
using testing::Not;

class Page : public testing::Test, protected Workspace {
 protected:
  /// The document after the page's scripts, and then `actions`, have run without a complaint.
  std::string shown(const std::string& html, const std::string& actions = "",
                    const std::string& fragment = "") const {
    write("page.html", html + "<script>" + actions + "</script>");
    const LoadedPage page = load_page(path("page.html"), fragment);
    EXPECT_THAT(page.console, testing::IsEmpty());
    return page.dom;
  }

  /// The ranks in the table of signatures.
  static std::vector<int> ranks_in(const std::string& dom) {
    constexpr std::string_view kCell = R"(<td class="number">)";
    std::vector<int> ranks;
    for (size_t at = 0; (at = dom.find(R"(<tr class="signature")", at)) != std::string::npos;) {
      at = dom.find(kCell, at) + kCell.size();
      ranks.push_back(std::stoi(dom.substr(at, 10)));
    }
    return ranks;
  }
};

TEST_F(Page, ShowsAdviceWithAwkwardNamesAsText) {
  const std::string dom =
      shown(advice_as_html(book_advice(*this, kAwkward), SIZE_MAX), "", "filter=%231");
  const std::string escaped =
      absl::StrReplaceAll(kAwkward, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
  EXPECT_THAT(dom,
              HasAll({"a list walk through Order" + escaped + "::next",
                      "Give each list its own pool and split off the cold fields",
                      "double price" + escaped + ";", "o = o-&gt;next) {" + escaped + "</code>",
                      "<div>price" + escaped + "</div>", "no better than a finding (1)",
                      R"(<td class="number">2x</td>)", "<canvas"}));
  EXPECT_THAT(dom.substr(dom.find("<svg")), HasAll({"scan" + escaped, "1,400</text>"}));
  ASSERT_THAT(ranks_in(dom), testing::Contains(1));
  EXPECT_LT(dom.find("a list walk"), dom.find("<tr class=\"signature\""));
  // 200 bytes take four lines, and `price` is the last eighth of the second.
  EXPECT_EQ(occurrences(dom, R"(class="bytes")"), 4);
  EXPECT_THAT(dom, HasSubstr("left: 87.5%; width: 12.5%"));
}

TEST_F(Page, SortsFiltersAndPagesFiftyThousandSignatures) {
  Profile profile = book_advice(*this).profile;
  profile.signatures.resize(50'000, {pc_ids({0, 1}), 2, 1, 1, {{OriginId{0}, 2}}});
  profile.signatures[41'999].pcs = pc_ids({0, 1, 0, 1, 0, 1});
  profile.signatures[42'999].pcs = pc_ids({2, 2});
  const std::string html = profile_as_html(profile, SIZE_MAX);
  EXPECT_THAT(ranks_in(shown(html, "", "filter=TABLE.find")), testing::ElementsAre(2, 43'000));

  const std::string dom = shown(html, "document.querySelectorAll('th button')[2].click()");
  EXPECT_THAT(dom, HasAll({"1–15 of 50,000", "refprof advise"}));
  const std::vector<int> longest = ranks_in(dom);
  ASSERT_EQ(longest.size(), 15);
  EXPECT_THAT(std::span(longest).first(3), testing::ElementsAre(42'000, 2, 1));
  EXPECT_EQ(ranks_in(shown(html, "document.getElementById('next').click()")).at(0), 16);
}

TEST_F(Page, WorksWithoutDot) {
  {
    AtomicFile file(path("p"));
    write_profile(book_advice(*this).profile, file.file());
    file.commit();
  }
  Command report = command({"report", "p", "--format", "html"});
  report.environment["PATH"] = path("nowhere");
  const std::string dom = shown(run_and_capture(report).out);
  EXPECT_THAT(dom, HasAll({"The graph needs Graphviz", "o = o-&gt;next", "<canvas"}));
  EXPECT_THAT(dom, Not(HasSubstr("<svg")));
}

TEST_F(Page, ShowsAnEmptyRun) {
  EXPECT_THAT(shown(advice_as_html(Advice(), SIZE_MAX)),
              HasAll({"What was recorded gives no finding.", "No signatures"}));
}

}  // namespace
}  // namespace refprof
