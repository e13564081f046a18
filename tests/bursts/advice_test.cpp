// Advice and plans from bursts of the examples, against those from all of the same recording.
#include <gmock/gmock.h>

#include "features/advise/advice_report.h"
#include "features/advise/adviser.h"
#include "features/report/profile_report.h"
#include "features/tune/tuner.h"
#include "input/foreign/any_trace.h"
#include "support/pausing_source.h"
#include "support/workspace.h"

namespace refprof {
namespace {

/// Gives a sample of time at every 53rd load or store, so that time and references have the same
/// shares.
class EvenlyTimed final : public Source, private EventSink {
 public:
  explicit EvenlyTimed(std::shared_ptr<Source> untimed) : untimed_(std::move(untimed)) {}

  std::string name() const override { return untimed_->name(); }
  bool is_live() const override { return false; }
  bool can_repeat() const override { return true; }
  TraceEnd play(const TraceDetail& detail, EventSink& sink) override {
    sink_ = &sink;
    points_.clear();
    return untimed_->play(detail, *this);
  }

 private:
  void on_event(const Event& event) override {
    if (const auto* point = std::get_if<AccessPoint>(&event)) points_.push_back(*point);
    sink_->on_event(event);
  }
  void on_accesses(std::span<const Access> accesses) override {
    for (const Access access : accesses) {
      const AccessPoint& point = points_[access.point];
      if (point.kind != AccessKind::value && ++count_ % 53 == 0) {
        sink_->on_event(Sample{{point.pc}, 1'000'000});
      }
    }
    sink_->on_accesses(accesses);
  }

  std::shared_ptr<Source> untimed_;
  EventSink* sink_ = nullptr;
  std::vector<AccessPoint> points_;
  size_t count_ = 0;
};

class InBursts : public testing::Test {
 protected:
  static constexpr BurstBudget kBudget{32, 6000};

  void record(const Words& program) {
    Words words{"record", "-o", "/dev/null", "--trace", "trace", "--registers", "--"};
    words.insert(words.end(), program.begin(), program.end());
    here_.output(words);
  }
  std::shared_ptr<Source> whole() const { return stored_trace(here_.path("trace")); }
  std::shared_ptr<Source> paused() const { return std::make_shared<PausingSource>(whole()); }
  Advice advice_of(const std::shared_ptr<Source>& source, const BurstBudget& budget = kBudget,
                   const ReferenceOptions& window = {}) {
    return advise(std::vector{source}, {window}, {machine_, {}, budget}, unseen_);
  }
  Tuning tuning_of(const std::shared_ptr<Source>& source, const BurstBudget& budget = kBudget) {
    return tune_sources(std::vector{source}, {}, {.machine = machine_, .budget = budget}, unseen_);
  }

  void expect_same_advice() {
    const Advice all = advice_of(whole());
    const Advice some = advice_of(paused());
    EXPECT_EQ(all.bursts.bursts, 0);
    EXPECT_LT(some.bursts.share, 0.25);
    EXPECT_THAT(advice_as_text(some, 1), testing::HasSubstr("only 32 bursts were kept"));
    EXPECT_EQ(some.profile.allocations(), all.profile.allocations());
    EXPECT_NEAR(some.run_ns / all.run_ns, 1, 0.25);
    ASSERT_EQ(some.findings.at(0).change, all.findings.at(0).change);
    const auto best = [](const Advice& it) { return it.traversals[it.findings[0].traversal]; };
    EXPECT_NEAR(best(some).repetitions() / best(all).repetitions(), 1, 0.4);
    EXPECT_NEAR(ratio(best(some).nodes, best(all).nodes), 1, 0.15);
  }

  Workspace here_;
  Progress unseen_;
  HierarchyShape machine_ = parse_hierarchy("4k,8,64+16k,8,64+32k,8,64");
};

TEST_F(InBursts, TheBookGetsTheSameAdviceAndPlan) {
  record({EXAMPLES "book", "1600", "16", "100"});
  expect_same_advice();
  const Tuning all = tuning_of(whole());
  const Tuning some = tuning_of(paused());
  const TunedContext& best = all.pools.at(0).contexts.at(0);
  EXPECT_EQ(some.pools.at(0).contexts.at(0).origin, best.origin);
  EXPECT_EQ(some.pools.at(0).contexts.at(0).context.owner_hint, best.context.owner_hint);
  EXPECT_NEAR(some.gain / all.gain, 1, 0.15);
}

TEST_F(InBursts, ATreeWhoseWalkIsLongerThanABurstStaysOneStructure) {
  record({EXAMPLES "tree", "3000", "80"});
  expect_same_advice();
}

TEST_F(InBursts, AnArrayWhoseWalkIsLongerThanABurstKeepsItsSize) {
  record({EXAMPLES "particles", "4000", "80"});
  expect_same_advice();
}

TEST_F(InBursts, AStoredTraceWithTooManyAllocationsIsCutAndKeepsItsWindow) {
  record({EXAMPLES "book", "1600", "16", "40"});
  BurstBudget few_blocks = kBudget;
  few_blocks.uncut_blocks = 1000;
  const Advice all = advice_of(whole());
  const Advice some = advice_of(whole(), few_blocks);
  EXPECT_EQ(some.bursts.bursts, 32);
  EXPECT_EQ(some.findings.at(0).change, all.findings.at(0).change);
  EXPECT_EQ(tuning_of(whole(), few_blocks).allocations, all.profile.allocations());

  const ReferenceOptions window{.skip = all.profile.references() / 2, .limit = 50'000};
  const Advice plain = advice_of(whole(), kBudget, window);
  for (const auto& source : {whole(), paused()}) {
    const Advice cut = advice_of(source, few_blocks, window);
    EXPECT_EQ(cut.profile.references(), 50'000);
    EXPECT_EQ(cut.run_ns, plain.run_ns);
  }
}

TEST_F(InBursts, TheWholeRunGainsAsAmdahlsLawSays) {
  record({EXAMPLES "particles", "4000", "30"});
  EXPECT_EQ(advice_of(whole()).findings.at(0).whole_run_gain, std::nullopt);
  const Advice advice = advice_of(std::make_shared<EvenlyTimed>(whole()));
  const Finding& best = advice.findings.at(0);
  double in_loop = 0;
  for (const Use& use : advice.uses) {
    if (advice.profile.catalog.instructions[use.pc].function().starts_with("advance")) {
      in_loop += ratio(use.references, advice.profile.references());
    }
  }
  const double share = advice.traversals[best.traversal].time_share.value();
  EXPECT_NEAR(share, in_loop, 0.05);
  // The loops that fill the array gain too.
  const double least = 1 / (1 - share + share / best.loop_gain);
  EXPECT_GT(best.whole_run_gain.value(), 0.97 * least);
  EXPECT_LT(best.whole_run_gain.value(), best.loop_gain);
  EXPECT_THAT(advice_as_text(advice, 1), testing::HasSubstr("of the CPU time"));

  const nlohmann::json loop =
      nlohmann::json::parse(profile_as_json(advice.profile, 1)).at("loops").at(0);
  EXPECT_THAT(loop.at("function").get<std::string>(), testing::StartsWith("advance"));
  EXPECT_NEAR(loop.at("time_share").get<double>(), in_loop, 0.05);
}

}  // namespace
}  // namespace refprof
