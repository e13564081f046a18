// The replay engine: it goes over a recorded run as steps, and times variants of that run on the
// machine model. `Replay` is the entry point.
#pragma once

#include "analysis/machine/clock.h"
#include "analysis/replay/pooled_heap.h"
#include "analysis/replay/step_maker.h"
#include "program/objects/recording.h"

namespace refprof {

/// What a run must be read with to be replayed on that machine.
RecordingOptions for_replays(const ReferenceOptions& references, const HierarchyShape& machine,
                             const BurstBudget& budget = {});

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
  /// It must wait for the latest load, as `prefetch(node->jump)` does.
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
  /// Is called after each timed batch, with the time that each step added to the run.
  std::function<void(const Batch&, std::span<const Picoseconds>)> observer;
  /// Changes a copy of a batch's steps. One whose size it sets to 0 is left out.
  std::function<void(const Batch&, std::span<Step>)> edit;
  /// By UseId. Uses beyond its end have the usual pace.
  std::vector<Pace> paces;
  /// The batches of the excerpt before this one only warm the caches.
  size_t first_timed_batch = 0;
};

struct Timing {
  /// By UseId: how long it held up the run.
  std::vector<double> use_ns;
  double ns = 0;
};

class Replay {
 public:
  /// Takes the excerpt of a recording that has been read with `for_replays`, and its code named.
  explicit Replay(Recording& recording);

  /// Estimates each variant's time for the whole run, from the excerpt.
  std::vector<Timing> time(const char* activity, const std::vector<Variant>& variants) const;
  /// A further pass, for a recording that `is_replayed`. The reader runs on another thread.
  void read_whole_run(const char* activity, const StepReader& reader);
  /// The same, but the uses that the excerpt lacks are forgotten afterwards.
  void scan_whole_run(const char* activity, const StepReader& reader);
  /// From now on, offsets in the site's blocks count from the end of a header of that size.
  void leave_out_header(SiteId site, uint64_t bytes);

  std::span<const Batch> excerpt() const { return batches_; }
  /// A sentence for the user, unless the excerpt is the whole run.
  std::optional<std::string> note_on_excerpt() const;
  Recording& recording() const { return recording_; }
  const HeapHistory& heap() const { return *recording_.facts().heap; }
  const SiteTable& sites() const { return sites_; }
  /// By UseId. They grow during `read_whole_run`, so its reader must not call this.
  std::span<const UseKey> uses() const { return uses_.keys; }

 private:
  Recording& recording_;
  SiteTable sites_;
  UseTable uses_;
  /// The excerpt, after blank steps that let any step look back for its producer.
  LargeVector<Step> steps_{Step::kMaxProducerDistance};
  std::vector<Batch> batches_;
};

}  // namespace refprof
