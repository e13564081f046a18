// Decides, while a run goes by, which of its accesses are stored and when the stores are thinned.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <map>

#include "input/bursts/kept_bursts.h"
#include "input/trace/play_progress.h"

namespace refprof {

class BurstKeeper final : public EventSink {
 public:
  BurstKeeper(const BurstBudget& budget, AccessWindow window, BurstReservoir& reservoir,
              EventLog& log, PlayProgress progress)
      : budget_(budget), window_(window), reservoir_(reservoir), log_(log), progress_(progress) {}

  void on_accesses(std::span<const Access> accesses) override;
  void on_event(const Event& event) override;
  BurstPlan bursts() const override;
  bool satisfied() const override { return delivered_ >= window_.end; }
  BurstSummary finish();

 private:
  /// For how many accesses the latest burst should stand.
  uint64_t period() const;
  void store(std::span<const Access> accesses);
  void end_burst();
  /// See BurstBudget.
  uint64_t extra_blocks() const {
    return log_.blocks() - std::min(log_.blocks(), log_.most_live_blocks());
  }
  /// Forgets blocks, and gives up bursts while too many blocks remain.
  void shrink_log();

  void handle(const Allocation& block);
  void handle(const Free& block) { log_.add(block); }
  void handle(const ThreadSwitch& change);
  void handle(const AllocatorCall& call);
  void handle(const Gap& gap);
  void handle(const Sample& sample);
  void handle(const ModuleUnload& module);
  void handle(const auto& lasting) { log_.add_lasting(lasting); }
  void log_time_samples();

  /// A copy, whose number of bursts may fall.
  BurstBudget budget_;
  AccessWindow window_;
  BurstReservoir& reservoir_;
  EventLog& log_;
  PlayProgress progress_;

  uint64_t delivered_ = 0;
  /// The accesses that the open burst still takes, and then those to drop before the next.
  uint64_t burst_left_ = 0;
  uint64_t pause_left_ = 0;
  AccessState state_;
  absl::flat_hash_set<uint32_t> threads_in_allocator_;
  bool follows_gap_ = false;

  uint64_t allocations_ = 0;
  /// The log is shrunk when it has this many extra blocks.
  uint64_t shrink_at_ = budget_.extra_blocks;
  /// The length of the run when the source first paused.
  std::optional<uint64_t> first_pause_;
  uint64_t sampled_ns_ = 0;
  /// The nanoseconds of each list of calls.
  std::map<std::vector<uint64_t>, uint64_t> time_samples_;
};

}  // namespace refprof
