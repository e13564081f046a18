// Times from the excerpt of a long run, against those of a machine that is given all of the run.

#include <gtest/gtest.h>

#include <random>

#include "analysis/replay/replay.h"
#include "replay/first_pass.h"
#include "support/test_trace.h"

namespace refprof {
namespace {

/// Each phase is one instruction's loads from random lines of a table of its own.
class PhasedRun final : public Source {
 public:
  struct Phase {
    uint64_t loads;
    uint64_t lines;
  };
  static constexpr std::array<Phase, 3> kPhases{
      {{9'000'000, 100}, {200'000, 1 << 24}, {2'500'000, 30'000}}};

  static void for_each_load(auto visit) {
    std::minstd_rand random(1);
    for (uint32_t phase = 0; phase < kPhases.size(); ++phase) {
      for (uint64_t load = 0; load < kPhases[phase].loads; ++load) {
        visit(phase, (uint64_t{phase + 1} << 32) + random() % kPhases[phase].lines * 64);
      }
    }
  }

  std::string name() const override { return "phases"; }
  bool is_live() const override { return false; }
  bool can_repeat() const override { return true; }
  TraceEnd play(const TraceDetail& /*detail*/, EventSink& sink) override {
    TestTrace start = TestTrace::of_program();
    for (uint64_t phase = 0; phase < kPhases.size(); ++phase) {
      start.add(AccessPoint{TestTrace::kCode + 16 + phase, 8});
      start.allocate((phase + 1) << 32, kPhases[phase].lines * 64);
    }
    start.play(sink);
    std::vector<Access> accesses;
    for_each_load([&](uint32_t phase, uint64_t address) { accesses.push_back({phase, address}); });
    sink.on_accesses(accesses);
    return {};
  }
};

TEST(Excerpt, EstimatesAShortSlowPhaseAndOneThatFitsTheLastCache) {
  const HierarchyShape machine = as_typical_server(parse_hierarchy("32k,8,64+256k,8,64+32m,16,64"));
  std::array<double, PhasedRun::kPhases.size()> whole_ns{};
  TimedMachine whole(machine);
  PhasedRun::for_each_load([&](uint32_t phase, uint64_t address) {
    whole_ns[phase] += to_ns(whole.access({address, 8, phase}));
  });

  Progress unseen;
  Recording recording(std::make_shared<PhasedRun>(), for_replays({}, machine), unseen);
  read_for_replay(recording);
  const Replay replay(recording);
  EXPECT_LT(recording.excerpt().share(), 0.35);
  EXPECT_TRUE(replay.note_on_excerpt().has_value());
  const Timing timing = replay.time("", {{machine}}).front();
  for (size_t phase = 0; phase < whole_ns.size(); ++phase) {
    EXPECT_NEAR(timing.use_ns.at(phase + 1) / whole_ns[phase], 1, 0.2) << phase;
  }
}

}  // namespace
}  // namespace refprof
