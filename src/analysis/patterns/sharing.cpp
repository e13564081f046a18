// Keeps the two latest threads of each line that was written lately, and pairs their accesses.
#include "analysis/patterns/sharing.h"

namespace refprof {

namespace {

constexpr int kSharedLineTableBits = 16;
/// Accesses that lie more steps apart in the trace were not made at the same time.
constexpr uint64_t kSameTimeSteps = 1 << 20;
/// A thread's bytes are those of its latest accesses, so that setting up an array, or summing it
/// afterwards, does not make all of it shared.
constexpr uint32_t kRecentAccesses = 32;
/// A shorter stretch at a site is no turn.
constexpr uint64_t kLeastTurnSteps = 64;
constexpr uint64_t kLeastMeetings = 1000;

}  // namespace

SharingFinder::SharingFinder(std::span<const UseKey> uses)
    : uses_(uses.begin(), uses.end()),
      lines_(size_t{1} << kSharedLineTableBits),
      turns_(std::ranges::max(uses, {}, &UseKey::site).site + 1),
      references_(uses.size()),
      falsely_met_(uses.size()),
      takes_turns_(uses.size()) {}

void SharingFinder::add(const Batch& batch) {
  if (std::exchange(burst_, batch.burst) != batch.burst) time_ += kSameTimeSteps;
  for (const Step& step : batch.steps) {
    ++time_;
    if (step.use >= uses_.size()) continue;
    ++references_[step.use];
    note_turn(step);
    const uint64_t number = step.address / 64;
    Line& line = lines_[number * kGoldenRatio >> (64 - kSharedLineTableBits)];
    if (line.line != number) {
      // A line that is written all the time must not give way to a stream of other stores.
      const Holder& latest = line.holders[0];
      const bool is_busy =
          latest.accesses > kLeastTurnSteps && time_ - latest.time < kSameTimeSteps;
      if (!step.is_store || is_busy) continue;
      line = {number};
    }
    add(step, line);
  }
}

void SharingFinder::note_turn(const Step& step) {
  Turns& turns = turns_[uses_[step.use].site];
  if (std::exchange(turns.thread, step.thread) != step.thread) turns.length = 0;
  if (++turns.length == kLeastTurnSteps && std::exchange(turns.latest, step.thread) != step.thread)
    ++turns.counts[step.thread];
}

void SharingFinder::add(const Step& step, Line& line) {
  auto& [own, other] = line.holders;
  if (own.latest.thread != step.thread) {
    std::swap(own, other);
    own.stretch = 0;
  }
  if (own.latest.thread != step.thread || time_ - own.time > kSameTimeSteps) own = {};
  if (++own.stretch >= kLeastTurnSteps && other.stretch >= kLeastTurnSteps &&
      own.accesses >= own.stretch + kLeastTurnSteps)
    takes_turns_[step.use] = true;
  if (own.accesses++ % kRecentAccesses == 0) {
    own.touched = {0, own.touched[0]};
    own.written = {0, own.written[0]};
  }
  const uint64_t bytes =
      (step.size_bytes >= 64 ? ~uint64_t{0} : (uint64_t{1} << step.size_bytes) - 1)
      << step.address % 64;
  own.latest = {step.thread, step.use, step.block, step.offset, step.is_store};
  own.time = time_;
  own.touched[0] |= bytes;
  if (step.is_store) {
    own.written[0] |= bytes;
    own.latest_store = own.latest;
  }
  const uint64_t own_writes = own.written[0] | own.written[1];
  const uint64_t other_writes = other.written[0] | other.written[1];
  if (other.unmet == 0 || time_ - other.time > kSameTimeSteps || (own_writes | other_writes) == 0) {
    own.unmet = std::min<uint32_t>(own.unmet + 1, kSameTimeSteps / 4);
    return;
  }
  --other.unmet;
  const bool is_true = (own_writes & (other.touched[0] | other.touched[1])) != 0 ||
                       (other_writes & (own.touched[0] | own.touched[1])) != 0;
  std::array pair{own_writes != 0 ? own.latest_store : own.latest,
                  other_writes != 0 ? other.latest_store : other.latest};
  if (std::pair(!pair[1].is_store, pair[1].use) < std::pair(!pair[0].is_store, pair[0].use))
    std::swap(pair[0], pair[1]);
  Meetings& meetings = meetings_[{pair[0].use, pair[1].use}];
  meetings.counts[is_true ? 1 : 0] += 2;
  meetings.examples[is_true ? 1 : 0] = pair;
  for (const Sharer& sharer : pair) falsely_met_[sharer.use] += is_true ? 0 : 1;
}

Sharing SharingFinder::finish() const {
  Sharing sharing{.false_shares = std::vector<double>(uses_.size())};
  for (const auto& [uses, meetings] : meetings_) {
    Contention contention{meetings.counts[0], meetings.counts[1]};
    contention.sharers = meetings.examples[contention.is_false() ? 0 : 1];
    // A thread that only prepares for another and then sums up comes back too, but alone.
    const auto comes_back = [&](const Sharer& sharer) {
      const std::map<uint32_t, uint64_t>& counts = turns_[uses_[sharer.use].site].counts;
      return counts.contains(sharer.thread) && counts.at(sharer.thread) > 1;
    };
    const bool is_concurrent = std::ranges::all_of(contention.sharers, comes_back) ||
                               takes_turns_[uses.first] || takes_turns_[uses.second];
    const uint64_t accesses = contention.false_accesses + contention.true_accesses;
    if (!is_concurrent || accesses < std::max(kLeastMeetings, references_[uses.first] / 20))
      continue;
    sharing.contentions.push_back(contention);
    for (const UseId use : {uses.first, uses.second}) {
      if (contention.is_false())
        sharing.false_shares[use] = std::min(1.0, ratio(falsely_met_[use], references_[use]));
    }
  }
  std::ranges::stable_sort(sharing.contentions, std::greater(), [](const Contention& it) {
    return it.false_accesses + it.true_accesses;
  });
  return sharing;
}

}  // namespace refprof
