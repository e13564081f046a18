// A step is a reference in a replay, with what it depends on. None of that changes with the layout
// of the data, so one sequence of steps serves every variant that is timed.
#pragma once

#include <functional>
#include <span>

#include "analysis/machine/machine.h"
#include "program/objects/sites.h"

namespace refprof {

/// Numbers the uses from 1. A use is one instruction's references to one site.
enum UseId : uint32_t { kNoUse = 0 };

struct UseKey {
  PcId pc{};
  SiteId site{};
};

struct Step {
  static constexpr uint32_t kMaxProducerDistance = 4095;

  uint64_t address;
  /// In its block or variable.
  uint64_t offset;
  /// kNoBlock outside the heap.
  BlockId block;
  UseId use;
  uint32_t thread : 20;
  /// How many steps ago a load gave the pointer that this one follows; 0 if none did.
  uint32_t producer_distance : 12;
  uint16_t size_bytes;
  bool is_store : 1;
  /// No step has followed the producer's pointer before.
  bool is_first_use : 1;
  /// The instructions before it did not foretell it, so a branch was probably mispredicted.
  bool is_surprise : 1;
  /// See Reference::was_cached.
  bool was_cached : 1;
  bool loads_pointer;

  /// That load, or the step itself if there is none. It may lie before the batch.
  const Step& producer() const { return *(this - producer_distance); }
  Demand at(uint64_t new_address, Pace pace = {}) const {
    return {new_address, size_bytes, use, thread, is_store, producer_distance, is_surprise, pace};
  }
};
static_assert(sizeof(Step) == 32);

/// Some steps in a row.
struct Batch {
  std::span<const Step> steps;
  /// Their uses are all below this.
  size_t use_count;
  /// In an excerpt: how many batches of the run it stands for; 0 if it only warms the caches.
  double weight = 1;
  /// In a pass over the whole run: how many pauses came before it.
  uint32_t burst = 0;
};

/// Gets every batch of a pass, in order.
using StepReader = std::function<void(const Batch&)>;

}  // namespace refprof
