// The addresses that one instruction of one thread visited in its latest lap, and the place in them
// that it has come to again. It never reads the program's memory.
#pragma once

#include <array>
#include <span>

#include "pools/prefetch/bare_memory.h"

namespace refprof::prefetch {

/// The hook writes the first, and prefetches the second.
struct Visit {
  uint64_t seen;
  uint64_t ahead;
};
inline constexpr uint32_t kBatchVisits = 64;
using Batch = std::array<Visit, kBatchVisits>;

/// A prefetch of an address that is not mapped would walk the page tables each time.
inline void foresee_nothing(Batch& batch) {
  for (Visit& visit : batch) visit.ahead = reinterpret_cast<uint64_t>(&batch);
}

/// A queue of chunks. New visits go to its end, and a cursor follows the lap before through it. It
/// grows until it holds a lap, and then reuses its oldest chunk. All zeros is an empty history.
class History {
 public:
  /// Learns what the batch has seen, and fills in what the next batch should prefetch.
  void absorb(Batch& batch, uint32_t distance, Budget& budget);
  /// Visits have been missed, so the cursor will have to look for its place.
  void expect_gap() { lost_batches_ = 0; }
  /// Whether it may yet find that the order repeats, and has not had the chance to show it.
  bool is_learning() const;
  /// The loop stops prefetching for a while. A history that was of no use gives its memory back.
  void pause(Budget& budget);
  void clear(Budget& budget);

  uint64_t size() const { return end_ - start_; }

 private:
  /// Bits 3 to 34 of an address. The others are taken from the latest one.
  using Key = uint32_t;
  using Keys = std::array<Key, kBatchVisits>;

  static constexpr uint64_t kChunkKeys = 1 << 15;
  static constexpr uint64_t kMaxChunks = 1 << 12;
  /// The index holds the place of one key in so many.
  static constexpr uint64_t kAnchorStep = 16;
  static constexpr int kPlaceBits = 23;
  static_assert(kChunkKeys * kMaxChunks == kAnchorStep << kPlaceBits);

  Key*& chunk_at(uint64_t place) { return chunks_[place / kChunkKeys % kMaxChunks]; }
  Key& at(uint64_t place) { return chunk_at(place)[place % kChunkKeys]; }
  /// Whether the key of that visit and the one before it are at `place` and before it.
  bool holds(uint64_t place, const Keys& keys, uint32_t visit);
  /// These two move the cursor to the place after the batch, if they find it.
  bool realign(const Keys& keys);
  bool look_up(const Keys& keys);
  void append(const Keys& keys, Budget& budget);
  bool add_chunk(Budget& budget);
  void grow_index(Budget& budget);
  void add_anchor(uint64_t place);
  uint32_t& slot_of(Key key) const;
  void foresee(Batch& batch, uint32_t distance, bool has_jumped);

  /// Places count all keys that were ever appended.
  uint64_t start_;
  uint64_t end_;
  uint64_t cursor_;
  bool is_following_;
  uint32_t lost_batches_;
  /// Since the latest chunk was added.
  uint64_t lost_in_chunk_;
  uint64_t longest_lap_;
  uint64_t visits_;
  uint64_t followed_visits_;
  /// Until `visits_` reaches the first, nothing is appended, and until the second, all is.
  uint64_t thaw_at_;
  uint64_t may_freeze_at_;
  /// A slot has some bits of a key's hash above the key's place.
  uint32_t* index_;
  uint64_t index_slots_;
  std::array<Key*, kMaxChunks> chunks_;
};

}  // namespace refprof::prefetch
