// Stores all accesses until the budget is full, and then one burst in ever longer periods.
#include "input/bursts/burst_keeper.h"

#include <cmath>

#include "base/numbers.h"

namespace refprof {

namespace {

constexpr size_t kLeastBursts = 6;
constexpr size_t kMostBurstsPerKept = 3;
constexpr uint64_t kAffordablePauseNs = 70'000'000;

}  // namespace

uint64_t BurstKeeper::period() const {
  const uint64_t length = reservoir_.run_length();
  if (reservoir_.is_whole() && length <= budget_.bursts * budget_.length) return budget_.length;
  // A long run can afford more bursts than are kept, and those find its short phases.
  const uint64_t bursts = std::clamp<uint64_t>(sampled_ns_ / kAffordablePauseNs, budget_.bursts,
                                               kMostBurstsPerKept * budget_.bursts);
  return std::max(2 * budget_.length, length / bursts);
}

BurstPlan BurstKeeper::bursts() const {
  return {100 * ratio(budget_.length, period()), budget_.length};
}

void BurstKeeper::on_accesses(std::span<const Access> accesses) {
  progress_.on_accesses(accesses.size());
  const uint64_t first = std::exchange(delivered_, delivered_ + accesses.size());
  const auto index_of = [&](uint64_t edge) { return std::clamp(edge, first, delivered_) - first; };
  accesses = accesses.first(index_of(window_.end)).subspan(index_of(window_.first));
  while (!accesses.empty()) {
    if (burst_left_ == 0 && pause_left_ == 0) {
      reservoir_.thin_to(budget_.bursts);
      reservoir_.start_burst();
      burst_left_ = budget_.length;
    }
    const size_t size = std::min(accesses.size(), burst_left_ > 0 ? burst_left_ : pause_left_);
    if (burst_left_ > 0) {
      store(accesses.first(size));
    } else {
      reservoir_.add_skipped(size);
      pause_left_ -= size;
    }
    accesses = accesses.subspan(size);
  }
}

void BurstKeeper::store(std::span<const Access> accesses) {
  reservoir_.add(accesses, state_, std::exchange(follows_gap_, false));
  if ((burst_left_ -= accesses.size()) == 0) end_burst();
}

/// What the source delivers in spite of the plan is dropped here. The pauses vary by half their
/// length, so that they cannot fall into step with a loop.
void BurstKeeper::end_burst() {
  const uint64_t pause = period() - budget_.length;
  pause_left_ = pause / 2 + scrambled(reservoir_.position()) / 2 % (pause + 1);
}

void BurstKeeper::on_event(const Event& event) {
  progress_.on_event(event);
  if (!satisfied()) std::visit([this](const auto& kind) { handle(kind); }, event);
}

void BurstKeeper::handle(const Allocation& block) {
  if (delivered_ >= window_.first && !block.inherited) ++allocations_;
  log_.add(block);
  if (extra_blocks() >= shrink_at_) shrink_log();
}

void BurstKeeper::shrink_log() {
  log_.forget_unseen();
  while (extra_blocks() > budget_.extra_blocks && reservoir_.bursts().size() > kLeastBursts) {
    budget_.bursts = std::max(kLeastBursts, reservoir_.bursts().size() * 3 / 4);
    // The open burst may be the one that goes.
    if (std::exchange(burst_left_, 0) > 0) end_burst();
    reservoir_.thin_to(budget_.bursts);
    log_.forget_unseen();
  }
  // Each turn goes over the whole log, so the larger that is, the longer the next turn waits.
  shrink_at_ = extra_blocks() + std::max(log_.blocks() / 4, budget_.extra_blocks / 16);
}

void BurstKeeper::handle(const ThreadSwitch& change) {
  state_ = {change.thread, threads_in_allocator_.contains(change.thread)};
}

void BurstKeeper::handle(const AllocatorCall& call) {
  state_.in_allocator = call.inside;
  if (call.inside) {
    threads_in_allocator_.insert(state_.thread);
  } else {
    threads_in_allocator_.erase(state_.thread);
  }
}

void BurstKeeper::handle(const Gap& gap) {
  follows_gap_ = true;
  if (gap.skipped_accesses == 0 || delivered_ < window_.first) return;
  if (!first_pause_) first_pause_ = reservoir_.run_length();
  reservoir_.add_skipped(gap.skipped_accesses);
  burst_left_ = pause_left_ = 0;
}

void BurstKeeper::handle(const Sample& sample) {
  if (delivered_ < window_.first) return;
  if (sample.accesses > 0 && burst_left_ > 0)
    reservoir_.add(Sample{sample.calls, 0, sample.accesses});
  if (sample.cpu_ns == 0) return;
  sampled_ns_ += sample.cpu_ns;
  // Time is sampled only in pauses, which take a smaller part of the early periods.
  const double paused_share = std::max(0.5, 1 - ratio(budget_.length, period()));
  time_samples_[sample.calls] += std::llround(static_cast<double>(sample.cpu_ns) / paused_share);
}

void BurstKeeper::handle(const ModuleUnload& module) {
  log_time_samples();
  log_.add_lasting(module);
}

void BurstKeeper::log_time_samples() {
  for (const auto& [calls, cpu_ns] : std::exchange(time_samples_, {})) {
    log_.add_lasting(Sample{calls, cpu_ns});
  }
}

BurstSummary BurstKeeper::finish() {
  log_time_samples();
  reservoir_.thin_to(budget_.bursts);
  if (!reservoir_.is_whole() || window_.first > 0) shrink_log();
  log_.finish();
  BurstSummary summary{.allocations = allocations_};
  if (reservoir_.is_whole()) return summary;
  uint64_t kept = 0;
  for (const Burst& burst : reservoir_.bursts()) kept += burst.length;
  summary.bursts = reservoir_.bursts().size();
  summary.share = ratio(kept, reservoir_.run_length());
  if (first_pause_) summary.untimed_share = ratio(*first_pause_, reservoir_.run_length());
  return summary;
}

}  // namespace refprof
