// Runs all references of a recording through the standard machine. It sifts out the plain hits,
// takes samples while their objects are still known, and hands the rest to a MissTally. Each thread
// has a core of its own, and all choices are made by counting its references, so the result depends
// neither on timing nor on how the source batches them.
#pragma once

#include "analysis/costs/busy_lines.h"
#include "analysis/costs/miss_tally.h"
#include "analysis/costs/use_samples.h"
#include "base/feed.h"

namespace refprof {

class CostMeter {
 public:
  explicit CostMeter(const RunFacts& facts) : facts_(facts), samples_(facts.objects) {}

  void add(uint32_t thread, const AddressBatch& batch, const AddressSpace& space);
  /// Call it at each checkpoint of the recording. Returns the meter's memory in bytes.
  size_t checkpoint();
  /// Ends the counting, and returns the counts by PcId.
  std::vector<PcMisses> finish();
  /// Complete after `finish`.
  const UseSamples& samples() const { return samples_; }

 private:
  /// A core's references are taken in turns of this many, of which at most one is sampled.
  static constexpr size_t kTurn = 128;
  static constexpr int kSieveBits = 12;

  /// A prefetch that is too late if one of the next references needs its line.
  struct RecentPrefetch {
    uint64_t line;
    PcId pc;
    size_t references_left;
  };
  struct PrefetchCounts {
    uint64_t all = 0;
    uint64_t late = 0;
  };
  struct Core {
    /// For most lines that were touched lately, a hash of the line plus the epoch of that.
    std::array<uint32_t, 1 << kSieveBits> sieve{};
    uint64_t epochs = 1;
    uint64_t turns = 0;
    uint64_t sampled_touches = 0;
    /// The references of this turn so far, and the one to sample.
    size_t position = 0;
    size_t sampled_position = 0;
    /// How many times further apart samples are than at first, and so their weight.
    uint32_t spacing = 1;
    int64_t weight_to_epoch = 0;
    size_t touches_to_sample = 0;
    /// The watch lasts while this is from 1 to LineWatch::kTurns.
    uint32_t turns_to_watch_end = LineWatch::kTurns + 1;
    BusyLines busy;
    std::vector<RecentPrefetch> prefetches;
  };

  /// The references lie within one turn.
  void add_references(Core& core, const Element* elements, std::span<const uint64_t> addresses,
                      const AddressSpace& space);
  /// Returns the end of the touches that it writes.
  static CoreEvent* sift(Core& core, const Element* elements, std::span<const uint64_t> addresses,
                         CoreEvent* out);
  /// Counts the touches towards the epoch, and marks those that are sampled.
  void count_touches(Core& core, std::span<CoreEvent> touches, const AddressSpace& space);
  void sample_reference(Core& core, PcId pc, uint64_t address, const AddressSpace& space);
  void add_prefetch(Core& core, const Prefetch& prefetch, const AddressSpace& space);
  void find_late_prefetches(Core& core, std::span<const uint64_t> addresses);
  void end_turn(Core& core);
  /// Ends the epoch if it is long enough.
  void check_epoch(Core& core);
  void tell(CoreEvent::Kind kind) { events_[event_count_++] = {0, 0, kind}; }
  void hand_on();

  const RunFacts& facts_;
  std::array<std::unique_ptr<Core>, kStandardCores> cores_;
  /// These wait to be handed on, and are all of one core.
  std::array<CoreEvent, 8 * kTurn> events_;
  size_t event_count_ = 0;
  uint32_t core_of_events_ = 0;
  size_t fed_events_ = 0;
  UseSamples samples_;
  absl::flat_hash_map<PcId, uint64_t> heap_splits_;
  /// By PcId.
  std::vector<PrefetchCounts> prefetches_;
  MissTally tally_;
  size_t tally_bytes_ = 0;
  Feed<CoreEvent> feed_{std::bind_front(&MissTally::add, &tally_),
                        std::bind_front(&MissTally::memory_bytes, &tally_)};
};

}  // namespace refprof
