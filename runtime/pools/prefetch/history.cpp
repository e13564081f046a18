// Follows the previous lap a batch at a time. A few visits more or fewer only shift the distance
// for one batch, so the hook itself compares nothing.
#include "pools/prefetch/history.h"

#include <bit>
#include <utility>

namespace refprof::prefetch {
namespace {

constexpr int kKeyShift = 3;
/// How far insertions and removals may shift the place within one batch.
constexpr uint64_t kMostDrift = 24;
/// A shorter lap is in the cache, and would end within the visits that are foreseen.
constexpr uint64_t kLeastLap = 256;
/// Look-ups are dear, so after so many that fail in a row they get rarer, down to one in the
/// second.
constexpr uint32_t kEagerLookUps = 4;
constexpr uint32_t kLongestPause = 32;
/// A history that is full before it holds a lap keeps its part for so many times its size.
constexpr uint64_t kFrozenSizes = 12;
constexpr uint64_t kLearningSizes = 5;
constexpr uint64_t kLeastIndexSlots = 4096;

uint64_t hash_of(uint32_t key) { return key * uint64_t{0x9e3779b97f4a7c15}; }

}  // namespace

void History::absorb(Batch& batch, uint32_t distance, Budget& budget) {
  Keys keys;
  for (uint32_t visit = 0; visit < kBatchVisits; ++visit) {
    keys[visit] = static_cast<Key>(batch[visit].seen >> kKeyShift);
  }
  visits_ += kBatchVisits;
  const bool was_following = is_following_;
  const bool goes_on = was_following && realign(keys);
  lost_batches_ = goes_on ? 0 : lost_batches_ + 1;
  const bool looks =
      lost_batches_ % std::min(std::bit_floor(lost_batches_ / kEagerLookUps + 1), kLongestPause) ==
      0;
  is_following_ = goes_on || (looks && look_up(keys));
  if (is_following_) {
    followed_visits_ += kBatchVisits;
    longest_lap_ = std::max(longest_lap_, end_ + kBatchVisits - cursor_);
  } else {
    lost_in_chunk_ += kBatchVisits;
  }
  if (visits_ >= thaw_at_) append(keys, budget);
  is_following_ = is_following_ && cursor_ >= start_ && cursor_ + distance + kBatchVisits <= end_;
  if (is_following_) return foresee(batch, distance, !goes_on);
  if (was_following) foresee_nothing(batch);
}

bool History::holds(uint64_t place, const Keys& keys, uint32_t visit) {
  return place > start_ && place + kLeastLap < end_ && at(place) == keys[visit] &&
         at(place - 1) == keys[visit - 1];
}

bool History::realign(const Keys& keys) {
  for (uint32_t back = 1; back < kBatchVisits / 2; back = 2 * back + 1) {
    const uint32_t visit = kBatchVisits - back;
    const uint64_t expected = cursor_ + visit;
    for (uint64_t drift = 0; drift <= kMostDrift; ++drift) {
      const bool is_earlier = holds(expected - drift, keys, visit);
      if (!is_earlier && !holds(expected + drift, keys, visit)) continue;
      cursor_ = (is_earlier ? expected - drift : expected + drift) + back;
      return true;
    }
  }
  return false;
}

uint32_t& History::slot_of(Key key) const {
  return index_[(hash_of(key) >> 32) & (index_slots_ - 1)];
}

bool History::look_up(const Keys& keys) {
  if (index_ == nullptr) return false;
  for (uint32_t visit = kBatchVisits - 1; visit > 2; --visit) {
    const uint32_t slot = slot_of(keys[visit]);
    if ((slot ^ static_cast<uint32_t>(hash_of(keys[visit]))) >> kPlaceBits != 0) continue;
    const uint64_t age = (end_ / kAnchorStep - slot) % (1 << kPlaceBits) * kAnchorStep;
    if (age > size() || !holds(end_ - age, keys, visit) || !holds(end_ - age - 2, keys, visit - 2))
      continue;
    cursor_ = end_ - age + kBatchVisits - visit;
    return true;
  }
  return false;
}

void History::add_anchor(uint64_t place) {
  constexpr uint32_t kPlaceMask = (1 << kPlaceBits) - 1;
  slot_of(at(place)) = (static_cast<uint32_t>(hash_of(at(place))) & ~kPlaceMask) |
                       (static_cast<uint32_t>(place / kAnchorStep) & kPlaceMask);
}

void History::append(const Keys& keys, Budget& budget) {
  if (end_ % kChunkKeys == 0 && !add_chunk(budget)) return;
  Key* const room = &at(end_);
  for (uint32_t visit = 0; visit < kBatchVisits; ++visit) room[visit] = keys[visit];
  for (uint64_t anchor = 0; anchor < kBatchVisits && index_ != nullptr; anchor += kAnchorStep) {
    add_anchor(end_ + anchor);
  }
  end_ += kBatchVisits;
}

bool History::add_chunk(Budget& budget) {
  const bool is_lost = std::exchange(lost_in_chunk_, 0) > kChunkKeys / 4;
  const bool wants_more = is_lost || size() < longest_lap_ + longest_lap_ / 16 + kChunkKeys;
  if (wants_more && size() < kChunkKeys * kMaxChunks) {
    if (void* chunk = budget.take(kChunkKeys * sizeof(Key))) {
      chunk_at(end_) = static_cast<Key*>(chunk);
      if (size() / kAnchorStep >= index_slots_) grow_index(budget);
      return true;
    }
  }
  if (size() == 0 || (is_lost && visits_ >= may_freeze_at_)) {
    // Each key would be overwritten before its turn came. A part of the lap is better than none.
    thaw_at_ = visits_ + kFrozenSizes * std::max(size(), kChunkKeys);
    may_freeze_at_ = thaw_at_ + size();
    return false;
  }
  chunk_at(end_) = chunk_at(start_);
  start_ += kChunkKeys;
  return true;
}

void History::grow_index(Budget& budget) {
  const uint64_t slots = std::max(2 * index_slots_, kLeastIndexSlots);
  void* larger = budget.take(slots * sizeof *index_);
  if (larger == nullptr) return;
  if (index_ != nullptr) budget.give_back(index_, index_slots_ * sizeof *index_);
  index_ = static_cast<uint32_t*>(larger);
  index_slots_ = slots;
  for (uint64_t place = start_; place < end_; place += kAnchorStep) add_anchor(place);
}

void History::foresee(Batch& batch, uint32_t distance, bool has_jumped) {
  const uint64_t latest = batch.back().seen >> kKeyShift;
  const auto address_of = [latest](Key key) {
    return (latest + static_cast<int32_t>(key - static_cast<Key>(latest))) << kKeyShift;
  };
  for (uint32_t visit = 0; has_jumped && visit < distance; ++visit) {
    __builtin_prefetch(reinterpret_cast<void*>(address_of(at(cursor_ + visit))));
  }
  const uint64_t first = cursor_ + distance;
  const uint64_t in_chunk = std::min<uint64_t>(kBatchVisits, kChunkKeys - first % kChunkKeys);
  const Key* keys = &at(first);
  for (uint64_t visit = 0; visit < in_chunk; ++visit) batch[visit].ahead = address_of(keys[visit]);
  for (uint64_t visit = in_chunk; visit < kBatchVisits; ++visit) {
    batch[visit].ahead = address_of(at(first + visit));
  }
}

bool History::is_learning() const {
  const uint64_t held = std::max(size(), kChunkKeys);
  return followed_visits_ < held && visits_ < kLearningSizes * held;
}

void History::pause(Budget& budget) {
  if (followed_visits_ < visits_ / 4) return clear(budget);
  visits_ = followed_visits_ = thaw_at_ = may_freeze_at_ = 0;
}

void History::clear(Budget& budget) {
  for (; start_ < end_; start_ += kChunkKeys) {
    budget.give_back(chunk_at(start_), kChunkKeys * sizeof(Key));
  }
  if (index_ != nullptr) budget.give_back(index_, index_slots_ * sizeof *index_);
  index_ = nullptr;
  is_following_ = false;
  lost_batches_ = 0;
  start_ = end_ = index_slots_ = lost_in_chunk_ = longest_lap_ = 0;
  visits_ = followed_visits_ = thaw_at_ = may_freeze_at_ = 0;
}

}  // namespace refprof::prefetch
