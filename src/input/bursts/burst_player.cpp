// Reads each burst's file piece by piece, and stops at every stretch and at the burst's middle.
#include "input/bursts/burst_player.h"

#include "base/numbers.h"

namespace refprof {

namespace {

constexpr uint64_t kReadAtOnce = 1 << 14;

}  // namespace

void BurstPlayer::play_until(uint64_t position) {
  while (burst_ < bursts_.size() && bursts_[burst_].position + offset_ < position) {
    Burst& burst = bursts_[burst_];
    if (offset_ == 0) begin(burst);
    uint64_t end = std::min(burst.length, position - burst.position);
    const uint64_t middle = burst.length / 2;
    if (offset_ < middle) end = std::min(end, middle);
    if (offset_ == middle && !is_whole_) weigh_(ratio(burst.stands_for, burst.length - middle));
    const std::vector<Burst::Stretch>& stretches = burst.stretches;
    if (stretch_ < stretches.size() && stretches[stretch_].offset == offset_) {
      enter(stretches[stretch_++]);
    }
    if (stretch_ < stretches.size()) end = std::min<uint64_t>(end, stretches[stretch_].offset);
    play_some(burst, end - offset_);
    if (offset_ < burst.length) continue;
    for (const Sample& sample : burst.samples) sink_.on_event(sample);
    ++burst_;
    offset_ = stretch_ = 0;
  }
}

void BurstPlayer::begin(Burst& burst) {
  burst.file.rewind();
  if (is_whole_) return;
  sink_.on_event(Gap{std::max<uint64_t>(1, burst.stands_for - burst.length)});
  weigh_(0);
}

void BurstPlayer::enter(const Burst::Stretch& stretch) {
  const auto [thread, in_allocator] = stretch.state;
  if (stretch.follows_gap) sink_.on_event(Gap());
  if (std::exchange(thread_, thread) != thread) sink_.on_event(ThreadSwitch{thread});
  has_allocator_calls_ |= in_allocator;
  if (has_allocator_calls_) sink_.on_event(AllocatorCall{in_allocator});
}

void BurstPlayer::play_some(Burst& burst, uint64_t most) {
  if (unplayed_.empty()) {
    const size_t count = std::min(kReadAtOnce, burst.length - offset_);
    piece_ = burst.file.read(count * sizeof(Access));
    REFPROF_ASSERT(piece_.size() == count * sizeof(Access));
    unplayed_ = {reinterpret_cast<const Access*>(piece_.data()), count};
    share_done_ = ratio(static_cast<double>(burst_) + ratio(offset_, burst.length), bursts_.size());
  }
  const auto part = unplayed_.first(std::min(most, unplayed_.size()));
  unplayed_ = unplayed_.subspan(part.size());
  offset_ += part.size();
  sink_.on_accesses(part);
}

}  // namespace refprof
