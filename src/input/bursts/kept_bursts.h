// A run of any length in bounded space: all of a short one, or bursts from all over a long one,
// with the heap blocks that live in them. It is read once, and can then be played again and again.
#pragma once

#include "base/progress.h"
#include "input/bursts/event_log.h"
#include "input/trace/source.h"

namespace refprof {

struct BurstBudget {
  /// A run of up to `bursts` times `length` accesses is kept whole.
  size_t bursts = 32;
  uint64_t length = 750'000;
  /// If the bursts have this many more heap blocks than ever live at once, fewer bursts are kept.
  uint64_t extra_blocks = 2'000'000;
  /// The most heap blocks of a run that is replayed without being cut into bursts first.
  uint64_t uncut_blocks = 20'000'000;
};

/// Some of a trace's accesses, counted from 0.
struct AccessWindow {
  uint64_t first = 0;
  uint64_t end = UINT64_MAX;
};

/// How much of a run was kept.
struct BurstSummary {
  /// 0 if all accesses were.
  size_t bursts = 0;
  /// Of the accesses, from 0 to 1.
  double share = 1;
  /// The share that comes before the first pause, and so has no samples of time.
  double untimed_share = 1;
  /// All that the window has, kept or not.
  uint64_t allocations = 0;
};

class KeptBursts final : public Source {
 public:
  /// Plays the source, and asks it for an ever smaller share of its accesses if it can pause.
  KeptBursts(Source& source, const TraceDetail& detail, const BurstBudget& budget,
             AccessWindow window, Progress& progress);
  KeptBursts(const KeptBursts&) = delete;

  std::string name() const override { return name_; }
  bool is_live() const override { return false; }
  bool can_repeat() const override { return true; }
  std::optional<double> share_done() const override { return share_done_; }
  /// Unless the run is whole, a Gap before each burst counts the other accesses that it stands for.
  /// Allocations and frees do not come in their own threads.
  TraceEnd play(const TraceDetail& detail, EventSink& sink) override {
    return play(detail, sink, [](double) {});
  }
  /// `weigh` is told for how many of the run's accesses each of the next ones stands, unless the
  /// run is whole. That is 0 in the first half of a burst, which serves to warm the caches.
  TraceEnd play(const TraceDetail& detail, EventSink& sink, std::function<void(double)> weigh);

  const BurstSummary& summary() const { return summary_; }
  /// By call stack.
  const std::vector<OmittedBlocks>& omitted() const { return log_.omitted(); }

 private:
  std::string name_;
  BurstReservoir reservoir_;
  EventLog log_{reservoir_};
  BurstSummary summary_;
  TraceEnd end_;
  double share_done_ = 0;
};

}  // namespace refprof
