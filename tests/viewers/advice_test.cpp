// The wording of advice as text, and its keys as JSON.
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "features/advise/advice_report.h"
#include "features/advise/advice_words.h"
#include "viewers/book_advice.h"

namespace refprof {
namespace {

using testing::HasSubstr;
using testing::Not;

class AdviceReport : public testing::Test, protected Workspace {
 protected:
  /// The text with one space between words, however its lines were broken.
  std::string prose(size_t top = SIZE_MAX) const {
    return absl::StrJoin(
        absl::StrSplit(advice_as_text(advice, top), absl::ByAnyChar(" \n"), absl::SkipEmpty()),
        " ");
  }
  nlohmann::json parsed(size_t top = SIZE_MAX) const {
    return nlohmann::json::parse(advice_as_json(advice, top));
  }
  std::string sketch(const Change& change) const {
    return sketch_text(advice, {.change = change, .fields = {4, 2}, .node_bytes = 24});
  }

  Advice advice = book_advice(*this);
};

TEST_F(AdviceReport, SaysWhatIsSlowWhyAndWhatToChange) {
  EXPECT_THAT(prose(),
              HasAll({"41% of memory stall time: a list walk through Order::next at book.cpp:2.",
                      "64 lists are interleaved by the allocation at book.cpp:1.",
                      "2 fields (next and price) on 2 cache lines", "| for (; o; o = o->next) {",
                      "| Order* o = new Order(); #1 Give each list its own pool",
                      "and split off the cold fields: this loop becomes about 15x faster.",
                      "1.50x as fast, with 38% less stall time",
                      "book.cpp:2 0.75x 0.90x Move the hot fields together"}));
}

TEST_F(AdviceReport, GivesEvidenceAndSketchesOnceForATraversal) {
  const std::string text = prose();
  EXPECT_EQ(occurrences(text, "are interleaved"), 1);
  EXPECT_EQ(occurrences(text, "monotonic_buffer_resource"), 1);
  ASSERT_THAT(text, HasSubstr("30% of memory stall time"));
  EXPECT_LT(text.find("#4 Prefetch 8 nodes ahead"), text.find("30% of memory stall time"));
  EXPECT_THAT(prose(1), testing::AllOf(HasSubstr("3 other findings"), Not(HasSubstr("#2"))));
}

TEST_F(AdviceReport, NamesTheUsersFrameOfALoopInALibrary) {
  EXPECT_THAT(prose(), HasAll({"Order::hnext at book.cpp:4.", "| auto it = table.find(id);",
                               "library std::_Hashtable::find hashtable.h:70"}));
  EXPECT_EQ(parsed()["findings"][1]["function"], "lookup");
  EXPECT_EQ(parsed()["traversals"][1]["pc"]["line"], 70);
}

TEST_F(AdviceReport, ShowsOffsetsForAnUnsureType) {
  advice.sites[0].type_basis = "no debug info";
  advice.sites[0].layout.name.clear();
  for (Field& field : advice.sites[0].layout.fields) {
    field = {fmt::format("+{:#x}", field.offset), "", field.offset, field.size_bytes};
  }
  EXPECT_THAT(prose(),
              HasAll({"the pointer at offset +0xc0", "unsure (no debug info)",
                      "--type book.cpp:1=TYPE", "char at_0xc0[8];", "stand for your type"}));
  EXPECT_EQ(parsed()["findings"][0]["type"], nullptr);
}

TEST_F(AdviceReport, SaysWhichFindingsHoldOnAllInputs) {
  EXPECT_THAT(prose(), Not(HasSubstr("inputs")));
  advice.inputs.push_back({"b.trace"});
  advice.findings[0].run_gain_by_input = {1.5, 2.5};
  advice.findings[1].run_gain_by_input = {1.3, std::nullopt};
  advice.findings[1].holds_on_all = false;
  EXPECT_THAT(prose(),
              HasAll({"It holds on all 2 inputs: 1.50x on a.trace, 2.5x on b.trace.",
                      "does not hold on all 2 inputs: 1.30x on a.trace, not called for on b."}));
}

TEST_F(AdviceReport, GivesTheNotesWhenThereAreNoFindings) {
  advice.findings.clear();
  advice.notes = {"The run fits in the cache."};
  EXPECT_THAT(prose(), HasAll({"No change is worth making.", "The run fits in the cache.",
                               "without a finding: 41% of memory stall time"}));
  EXPECT_EQ(parsed()["findings"], nlohmann::json::array());
}

TEST_F(AdviceReport, HasTheDocumentedJson) {
  const nlohmann::json all = parsed(2);
  ASSERT_EQ(all["findings"].size(), 2);
  const nlohmann::json expected = nlohmann::json::parse(R"({
    "kind": "split", "kinds": ["split", "co-allocate"], "type": "Order",
    "fields": ["next", "price"], "function": "scan", "line": 2, "placement": "by-instance",
    "prefetch_distance": 0, "loop_gain": 15.2, "run_gain": 1.5, "stall_removed": 0.38,
    "link_fields": ["next"], "traversal": 0, "holds_on_all": true})");
  for (const auto& entry : expected.items()) {
    EXPECT_EQ(all["findings"][0].at(entry.key()), entry.value()) << entry.key();
  }
  EXPECT_EQ(all["findings"][0]["allocation"]["line"], 1);
  EXPECT_EQ(all["rejected"][0]["kind"], "reorder");
  EXPECT_EQ(all["traversals"][0]["length"], 10);
  EXPECT_EQ(all["traversals"][0]["repetitions"], 5);
  EXPECT_EQ(all["sites"][0]["fields"][4]["offset"], "0xc0");
}

TEST_F(AdviceReport, SketchesEachChangeWithTheRealNames) {
  EXPECT_THAT(sketch({.placement = Placement::by_site}), HasSubstr("(pool.allocate(sizeof(Order)"));
  EXPECT_THAT(sketch({.placement = Placement::by_visit}), HasSubstr("node = node->next"));
  EXPECT_THAT(sketch({FieldChange::reorder}), HasSubstr("{\n  Order* next;\n  double price;\n"));
  EXPECT_THAT(sketch({FieldChange::split}),
              HasSubstr("each node.\n  long id;\n  char client[112];\n  Order* hnext;\n}"));
  EXPECT_THAT(sketch({.prefetch_distance = 8}),
              HasAll({"8 steps later", "(&node->jump->next)", "(&node->jump->price)"}));
  EXPECT_THAT(sketch({.huge_pages = true}), HasAll({"glibc.malloc.hugetlb=1", "MADV_HUGEPAGE"}));

  advice.traversals[0].kind = WalkKind::indexed;
  EXPECT_THAT(sketch({.prefetch_distance = 4}), HasSubstr("(&nodes[i + 4]->price)"));
  advice.sites[0].is_array = true;
  EXPECT_THAT(sketch({.prefetch_distance = 4}), HasSubstr("(&array[index_of(keys[i + 4])].price)"));
  advice.profile.catalog.origins[0].place.file = "book.c";
  EXPECT_THAT(sketch({.placement = Placement::by_instance}), HasSubstr("obstack_alloc"));
}

TEST_F(AdviceReport, DoesWithoutSourceThatIsGoneOrShorter) {
  write("book.cpp", "one line\n");
  advice.profile.runs.front().sources.front().hash = hash_bytes("one line\n");
  EXPECT_EQ(occurrences(prose(), "| "), 2);
  std::filesystem::remove(path("book.cpp"));
  std::filesystem::create_directory(path("book.cpp"));
  EXPECT_EQ(occurrences(prose(), "| "), 0);
}

}  // namespace
}  // namespace refprof
