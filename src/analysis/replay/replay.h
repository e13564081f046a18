// The replay engine: it goes over a recorded run as steps, and times variants of that run on the
// machine model. `Replay::time` is the entry point.
#pragma once

#include "analysis/machine/clock.h"
#include "analysis/replay/pooled_heap.h"
#include "analysis/replay/step_maker.h"
#include "program/objects/recording.h"

namespace refprof {

/// What a run must be recorded with to be replayed.
RecordingOptions for_replays(const ReferenceOptions& references);

/// A new arrangement of the fields in the objects, or array elements, of one site.
struct FieldMove {
  SiteId site{};
  uint64_t old_bytes = 0;
  /// Of an object, or of its hot part.
  uint64_t new_bytes = 0;
  /// For each old offset. A byte whose new one is not below `new_bytes` is cold, and stays put.
  std::vector<uint64_t> new_offsets;
  /// The hot parts of an array's elements form an array of their own.
  bool packs_elements = false;

  /// For a step of the site. `block_start` is where its block has gone, or 0 if that has not moved.
  uint64_t address_of(const Step& step, uint64_t block_start) const {
    const uint64_t within = step.offset < old_bytes ? step.offset : step.offset % old_bytes;
    const uint64_t moved = new_offsets[within];
    if (moved >= new_bytes) return step.address;
    if (block_start != 0) return block_start + moved;
    const uint64_t start = step.address - within;
    return (packs_elements ? kMovedHeap + start / old_bytes * new_bytes : start) + moved;
  }
};

/// A prefetch instruction that a variant adds.
struct AddedPrefetch {
  /// The index in the batch of the step that it follows.
  uint32_t after;
  /// Its address comes from the node that the step loaded.
  bool is_chained;
  uint64_t address;
};

/// The run as it would be after a change. All but the machine may be left out.
struct Variant {
  /// See `as_typical_server`.
  HierarchyShape machine;
  std::shared_ptr<const PooledHeap> heap;
  std::optional<FieldMove> fields;
  /// Returns the prefetches for a batch, in order.
  std::function<std::vector<AddedPrefetch>(const Batch&)> prefetches;
  /// Is told how much later each step of a batch makes the run end.
  std::function<void(const Batch&, std::span<const Picoseconds>)> observer;
};

struct Timing {
  /// By UseId: how long it held up the run.
  std::vector<double> use_ns;
  double ns = 0;
  /// See Clock::memory_lines.
  uint64_t memory_bytes = 0;
};

class Replay {
 public:
  /// The recording has been read with `for_replays`, and its code is named.
  explicit Replay(Recording& recording);

  /// One pass, which times all the variants and serves the readers too. `activity` is for the
  /// progress line. Variants can move fields only once an earlier pass has met the uses.
  std::vector<Timing> time(const char* activity, const std::vector<Variant>& variants,
                           std::vector<StepReader> readers = {});

  Recording& recording() const { return recording_; }
  const HeapHistory& heap() const { return *recording_.facts().heap; }
  const SiteTable& sites() const { return sites_; }
  SiteTable& sites() { return sites_; }
  /// By UseId. It is complete after one pass, and no reader may look at it until then.
  std::span<const UseKey> uses() const { return uses_.keys; }

 private:
  Recording& recording_;
  SiteTable sites_;
  UseTable uses_;
};

}  // namespace refprof
