// `advise` within the test's own process, so that the sanitizers watch each kind of change.

#include "features/advise/adviser.h"

#include <gmock/gmock.h>

#include <set>

#include "input/record/record.h"
#include "support/test_trace.h"

namespace refprof {
namespace {

Advice advice_on(const std::vector<std::string>& command) {
  Progress unseen;
  return advise(std::vector{live_program({{command}})}, {},
                {parse_hierarchy("4k,8,64+16k,8,64+32k,8,64")}, unseen);
}

TEST(Adviser, PoolsTheListsOfTheBookAndPrefetchesOnlyWhereItsStreamsRepeat) {
  const Advice advice = advice_on({EXAMPLES "book", "1600", "16", "8"});
  const Finding& best = advice.findings.at(0);
  EXPECT_EQ(best.change, (Change{FieldChange::split, Placement::by_instance}));
  EXPECT_EQ(advice.traversals[best.traversal].instances, 16);
  EXPECT_THAT(advice.traversals[best.traversal].signatures, testing::Not(testing::IsEmpty()));
  for (const Finding& finding : advice.findings) {
    if (finding.change.prefetch_distance != 0) {
      EXPECT_EQ(finding.traversal, best.traversal);
    }
    EXPECT_EQ(finding.tune_suffices, finding.change == Change{.placement = Placement::by_instance});
  }
}

TEST(Adviser, CopiesATreeInTheOrderOfItsVisits) {
  EXPECT_EQ(advice_on({EXAMPLES "tree", "1500", "10"}).findings.at(0).change,
            (Change{FieldChange::split, Placement::by_visit}));
}

TEST(Adviser, SplitsAnArrayOfStructs) {
  EXPECT_EQ(advice_on({EXAMPLES "particles", "2000", "10"}).findings.at(0).change,
            Change{FieldChange::split});
}

/// Too long to be its own excerpt. Each walk of its list starts from an instruction of its own, so
/// the excerpt lacks some of the run's instructions.
class LongRun final : public Source {
 public:
  static constexpr uint32_t kWalks = 1500;
  static constexpr uint64_t kNodes = 2000;

  std::string name() const override { return "long"; }
  bool is_live() const override { return false; }
  bool can_repeat() const override { return true; }
  TraceEnd play(const TraceDetail& /*detail*/, EventSink& sink) override {
    TestTrace start = TestTrace::of_program();
    for (uint64_t pc = TestTrace::kCode; pc <= TestTrace::kCode + kWalks; ++pc)
      start.add(AccessPoint{pc, 8}).add(AccessPoint{pc, 8, AccessKind::value});
    for (uint64_t visit = 0; visit < kNodes; ++visit)
      start.allocate(TestTrace::kHeap + visit * 64, 64);
    start.play(sink);
    for (uint32_t walk = 1; walk <= kWalks; ++walk) {
      std::vector<Access> accesses{{2 * walk, TestTrace::kGlobals}, {2 * walk + 1, node_at(0)}};
      for (uint64_t visit = 0; visit < kNodes; ++visit) {
        accesses.push_back({0, node_at(visit)});
        if (visit + 1 < kNodes) accesses.push_back({1, node_at(visit + 1)});
      }
      sink.on_accesses(accesses);
    }
    return {};
  }

 private:
  static uint64_t node_at(uint64_t visit) { return TestTrace::kHeap + visit * 1237 % kNodes * 64; }
};

TEST(Adviser, CountsAllWalksOfARunThatIsTimedOnSlices) {
  Progress unseen;
  const Advice advice = advise(std::vector<std::shared_ptr<Source>>{std::make_shared<LongRun>()},
                               {}, {parse_hierarchy("4k,8,64+16k,8,64")}, unseen);
  EXPECT_THAT(advice.notes, testing::Contains(testing::HasSubstr("slices")));
  const Traversal& traversal = advice.traversals.at(0);
  EXPECT_EQ(traversal.kind, WalkKind::pointer_chain);
  EXPECT_EQ(traversal.nodes, LongRun::kNodes);
  EXPECT_EQ(traversal.walks, LongRun::kWalks);
  EXPECT_EQ(traversal.visits, LongRun::kWalks * LongRun::kNodes);
}

TEST(Adviser, NoRangeOfASiteHoldsAnotherOriginsObject) {
  struct Globals final : ReferenceSink {
    void on_references(uint32_t /*thread*/, std::span<const Reference> references) override {
      for (const Reference& it : references) {
        if (!ObjectNames::is_heap(object_of(it.element))) objects.insert(object_of(it.element));
      }
    }
    std::set<ObjectId> objects;
  } globals;
  Progress unseen;
  Recording recording(live_program({{{EXAMPLES "book", "100", "2", "1"}}}), {}, unseen);
  recording.read(globals);
  Namer& namer = recording.namer();
  namer.name_code();
  SiteTable sites(recording.facts(), namer);
  EXPECT_GT(globals.objects.size(), 100);
  std::set<std::pair<ObjectId, uint64_t>> checked;
  for (const ObjectId object : globals.objects) {
    const SiteTable::Range range = sites.range_around(object);
    if (!checked.emplace(range.first, range.size).second) continue;
    for (auto other = globals.objects.lower_bound(range.first);
         other != globals.objects.end() && *other - range.first < range.size; ++other) {
      const OriginId origin = namer.origin_of(*other);
      ASSERT_EQ(origin, sites[range.site].origin)
          << namer.catalog().origins[origin].place.function << " in the range of "
          << namer.catalog().origins[sites[range.site].origin].place.function;
    }
  }
}

}  // namespace
}  // namespace refprof
