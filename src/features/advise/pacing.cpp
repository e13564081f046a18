// Gives the model what a trace lacks: the work between references, the cost of contended lines and
// the size of pages. The first two are guessed from the code, and fitted to any samples of time.
#include <cmath>

#include "base/parallel.h"
#include "features/advise/survey.h"

namespace refprof {

namespace {

/// A processor looks about this far ahead, so the more work a reference has, the fewer overlap.
constexpr double kLookAheadPs = 30'000;
/// For each of the load and the store of an atomic instruction.
constexpr double kAtomicPs = 3'000;
constexpr double kInstructionPs = 90;
/// The code of a use with fewer references in the excerpt is not looked at.
constexpr uint64_t kLeastDecodedReferences = 2'000;
constexpr double kMostWorkPs = 200'000;
/// A loop with fewer samples than about this stands for is not fitted.
constexpr double kLeastFittedNs = 15e6;
/// A loop can wait for memory only if the model sees it stall for this share of its time.
constexpr double kLeastStallForWaits = 0.25;
/// Of a loop's modelled time over its sampled time. The counts of bursts are too rough for less.
constexpr double kLeastWideningExcess = 1.15;
constexpr double kMostNarrowingExcess = 0.5;

/// The sums over the uses of an innermost loop, or of the rest of a function.
struct UnitSums {
  double references = 0;
  double contended_references = 0;
  double ns = 0;
  double stall_ns = 0;
  double atomic_ns = 0;
  /// Sampled just after an instruction that misses, or that touches a contended line.
  double waited_ns = 0;
};

class Pacer {
 public:
  Pacer(const Replay& replay, LoopCode& code, Survey& survey, const Delays& delays)
      : replay_(replay),
        catalog_(replay.recording().namer().catalog()),
        code_(code),
        survey_(survey),
        is_atomic_(survey.uses.size()) {
    survey.paces.resize(survey.uses.size());
    survey.contention_ps.resize(survey.uses.size());
    survey.sharing.false_shares.resize(survey.uses.size());
    for (const Contention& contention : survey.sharing.contentions) {
      for (const Sharer& sharer : contention.sharers) {
        const std::optional<x86::Operation> operation = code.operation_at(pc_of_use(sharer.use));
        is_atomic_[sharer.use] = operation && operation->is_atomic;
      }
    }
    const auto& huge_pages = replay.recording().end().huge_pages;
    for (size_t use = 1; use < survey.uses.size(); ++use) {
      const uint64_t address = survey.uses[use].last_address;
      survey.paces[use].is_on_huge_pages =
          huge_pages && std::ranges::any_of(*huge_pages, [&](const auto& mapping) {
            return address >= mapping.first && address < mapping.second;
          });
      // A line goes from core to core through the last cache, and serves a few accesses each time.
      set_pace(use, guessed_work_ps(use), static_cast<double>(delays.latency[2]) / 2);
    }
  }

  /// Sums up each unit, and returns the share of the sampled time in which the program waited.
  double measure_waits(const RealTime& time) {
    units_.resize(time.units());
    std::multimap<std::pair<uint32_t, uint64_t>, UseId> uses_at;
    for (const UseId use : ids_below<UseId>(survey_.uses.size())) {
      if (use == kNoUse || time.unit_of(use) == 0) continue;
      const UseCounts& counts = survey_.uses[use];
      UnitSums& unit = units_[time.unit_of(use)];
      unit.references += counts.run_references;
      unit.contended_references += counts.run_references * survey_.sharing.false_shares[use];
      unit.ns += counts.ns;
      unit.stall_ns += counts.stall_ns();
      unit.atomic_ns += is_atomic_[use] ? counts.run_references * to_ns(1) * kAtomicPs : 0;
      uses_at.emplace(std::pair(pc_of_use(use).module, pc_of_use(use).offset), use);
    }
    // An interrupt is taken once the instruction that holds up the processor is done.
    const auto waiting_use = [&](const Pc& pc) {
      for (const uint64_t address : code_.ran_before(pc)) {
        const auto [first, end] = uses_at.equal_range({pc.module, address});
        for (auto it = first; it != end; ++it) {
          if (can_wait(it->second, units_[time.unit_of(it->second)])) return it->second;
        }
      }
      return kNoUse;
    };
    for (const SampledStacks::Stack& stack : replay_.recording().facts().samples.all()) {
      if (stack.cpu_ns == 0) continue;
      const UseId use = waiting_use(catalog_.instructions[stack.calls.front()].pc);
      if (use != kNoUse) units_[time.unit_of(use)].waited_ns += stack.cpu_ns;
    }
    double waited_ns = 0;
    for (size_t unit = 1; unit < units_.size(); ++unit) waited_ns += waiting_ns(unit, time);
    return waited_ns / time.sampled_ns();
  }

  /// What a loop does not spend waiting is its work.
  void fit(const RealTime& time) {
    for (const UseId use : ids_below<UseId>(survey_.uses.size())) {
      const size_t index = time.unit_of(use);
      const UnitSums& unit = units_[index];
      if (time.sampled_ns(index) < kLeastFittedNs || unit.references == 0) continue;
      const double waiting = waiting_ns(index, time);
      // The count of atomic instructions is rough, so they are given at most half of the waits.
      const double contended = std::max(waiting / 2, waiting - unit.atomic_ns);
      set_pace(use, 1000 * (time.sampled_ns(index) - waiting) / unit.references,
               1000 * ratio(contended, unit.contended_references));
    }
  }

  /// A loop that is faster than the model overlaps more of its misses, and one that waits far
  /// longer overlaps fewer, as when it branches on what it loads. Returns whether there is such a
  /// loop.
  bool fit_windows(const RealTime& time, const Delays& delays) {
    std::vector<double> modelled_ns(units_.size());
    for (const UseId use : ids_below<UseId>(survey_.uses.size()))
      modelled_ns[time.unit_of(use)] += survey_.uses[use].ns;
    const double miss_ns = to_ns(delays.latency[kMemory] + delays.page_walk[kMemory]);
    bool has_changed = false;
    for (const UseId use : ids_below<UseId>(survey_.uses.size())) {
      const size_t unit = time.unit_of(use);
      const double sampled_ns = time.sampled_ns(unit);
      if (sampled_ns < kLeastFittedNs) continue;
      const double excess = modelled_ns[unit] / sampled_ns;
      double window = survey_.paces[use].window;
      if (excess > kLeastWideningExcess) window *= excess;
      // With this window, a miss in each would just make the loop as slow as it is.
      if (excess < kMostNarrowingExcess && 2 * units_[unit].waited_ns > sampled_ns)
        window = std::min(window, miss_ns * units_[unit].references / sampled_ns);
      const auto fitted =
          static_cast<uint16_t>(std::clamp<double>(std::ceil(window), 2, Pace::kWidestWindow));
      has_changed |= std::exchange(survey_.paces[use].window, fitted) != fitted;
    }
    return has_changed;
  }

 private:
  const Pc& pc_of_use(size_t use) const { return catalog_.instructions[replay_.uses()[use].pc].pc; }

  double guessed_work_ps(size_t use) const {
    if (survey_.uses[use].timed_references < kLeastDecodedReferences) return 0;
    const std::vector<MachineLoop> loops = code_.loops_around(pc_of_use(use));
    return loops.empty() ? 0 : kInstructionPs * ratio(loops[0].instructions, loops[0].references);
  }

  bool can_wait(UseId use, const UnitSums& unit) const {
    const UseCounts& counts = survey_.uses[use];
    return unit.contended_references > 0 || (unit.stall_ns > kLeastStallForWaits * unit.ns &&
                                             20 * counts.line_moves > counts.timed_references);
  }

  /// Samples miss the waits for stores, so the model has a say if it sees more than they do.
  double waiting_ns(size_t index, const RealTime& time) const {
    const UnitSums& unit = units_[index];
    const double modelled_ns = std::min(unit.stall_ns, time.sampled_ns(index));
    return std::min(time.sampled_ns(index),
                    std::max(unit.waited_ns, (unit.waited_ns + modelled_ns) / 2));
  }

  /// `handover_ps` is what a reference costs more if it is contended.
  void set_pace(size_t use, double work_ps, double handover_ps) {
    work_ps = std::clamp<double>(work_ps, Pace::kUsualWorkPs, kMostWorkPs);
    Pace& pace = survey_.paces[use];
    pace.window =
        static_cast<uint16_t>(std::clamp<double>(kLookAheadPs / work_ps, 2, Pace::kWidestWindow));
    survey_.contention_ps[use] = static_cast<uint32_t>(std::min(handover_ps, kMostWorkPs) *
                                                       survey_.sharing.false_shares[use]);
    pace.work_ps = static_cast<uint32_t>(work_ps + (is_atomic_[use] ? kAtomicPs : 0)) +
                   survey_.contention_ps[use];
  }

  const Replay& replay_;
  const Catalog& catalog_;
  LoopCode& code_;
  Survey& survey_;
  /// By UseId, and only for uses of shared lines.
  std::vector<bool> is_atomic_;
  std::vector<UnitSums> units_;
};

}  // namespace

void time_run(const Replay& replay, Survey& survey, Advice& advice) {
  const auto time_without_misses = [&] {
    Clock perfect(advice.machine.delays);
    for (UseCounts& use : survey.uses) use.perfect_ns = 0;
    for (const Batch& batch : replay.excerpt()) {
      for (const Step& step : batch.steps) {
        Demand demand = step.at(step.address, survey.paces[step.use]);
        demand.pace.work_ps -= survey.contention_ps[step.use];
        survey.uses[step.use].perfect_ns +=
            to_ns(perfect.close(perfect.open(demand), demand)) * batch.weight;
      }
    }
  };
  Timing timing;
  const Variant unchanged{.machine = as_typical_server(advice.machine), .paces = survey.paces};
  run_in_parallel(
      {time_without_misses, [&] { timing = replay.time("timing the run", {unchanged})[0]; }});
  advice.run_ns = timing.ns;
  advice.stall_ns = 0;
  for (size_t use = 0; use < timing.use_ns.size(); ++use) {
    survey.uses[use].ns = timing.use_ns[use];
    advice.stall_ns += survey.uses[use].stall_ns();
  }
}

void pace_and_time(const Replay& replay, LoopCode& code, Survey& survey, Advice& advice) {
  Pacer pacer(replay, code, survey, advice.machine.delays);
  time_run(replay, survey, advice);
  advice.time.waiting_share = ratio(advice.stall_ns, advice.run_ns);
  survey.real_time = RealTime::of(replay, mapped(survey.uses, &UseCounts::ns));
  if (!survey.real_time) return;
  advice.time = {true, pacer.measure_waits(*survey.real_time)};
  if (!advice.is_machine_measured) return;
  pacer.fit(*survey.real_time);
  time_run(replay, survey, advice);
  if (pacer.fit_windows(*survey.real_time, advice.machine.delays)) time_run(replay, survey, advice);
  survey.real_time->retime(mapped(survey.uses, &UseCounts::ns));
}

}  // namespace refprof
