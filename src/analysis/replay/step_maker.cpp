// Finds each reference's site and use, the load that gave its address, and whether a branch
// predictor would have expected it.
#include "analysis/replay/step_maker.h"

#include "base/numbers.h"

namespace refprof {

namespace {

/// A pointer into a block of up to this size gives access to all of it, and a pointer into a larger
/// one to this much after the place that it points to.
constexpr uint64_t kReachBytes = 1024;
constexpr int kHistoryIndexBits = 14;

}  // namespace

StepMaker::StepMaker(const HeapHistory& heap, SiteTable& sites, UseTable& uses, StepReader reader)
    : sites_(sites),
      uses_(uses),
      reader_(std::move(reader)),
      next_by_history_(1 << kHistoryIndexBits) {
  for (const auto& batch : heap.blocks_of_batch) {
    first_targets_.push_back(static_cast<uint32_t>(targets_.size()));
    for (const BlockId block : batch) {
      const auto& [start, size_bytes, context] = heap.blocks[block];
      const SiteId site = sites.sites_of_contexts()[context];
      const bool is_small = size_bytes <= kReachBytes;
      targets_.push_back({start + sites[site].header_bytes, {}, block, site & INT32_MAX, is_small});
    }
  }
}

inline StepMaker::Target& StepMaker::target_of(const Reference& reference) {
  const ObjectId object = object_of(reference.element);
  if (!ObjectNames::is_heap(object)) return targets_[0];
  const auto [batch, index] = ObjectNames::place_in_batch(object);
  return targets_[first_targets_[batch] + index];
}

void StepMaker::add(uint32_t thread, std::span<const Reference> references) {
  // The targets are scattered, so the host is asked for each some time before it is needed.
  constexpr size_t kAhead = 40;
  for (size_t at = 0; at < references.size(); ++at) {
    load_early(&target_of(references[std::min(at + kAhead, references.size() - 1)]));
    const Reference& reference = references[at];
    if (reference.is_pointer) {
      add_pointer(reference, target_of(reference));
    } else {
      add_step(thread, reference, target_of(reference));
    }
  }
}

void StepMaker::flush() {
  reader_({room_.first(std::exchange(filled_, 0)), uses_.keys.size(), 1, burst_});
  std::ranges::copy(room_.last(Step::kMaxProducerDistance), steps_.begin());
}

void StepMaker::start_burst() {
  flush();
  ++burst_;
  // No pointer from before the pause may pass for a producer.
  time_ += Step::kMaxProducerDistance;
}

[[gnu::always_inline]] inline void StepMaker::add_step(uint32_t thread, const Reference& reference,
                                                       Target& target) {
  // A full batch is handed over only now, because a pointer entry may still mark its last step.
  if (filled_ == room_.size()) flush();
  const PcId pc = pc_of(reference.element);
  if (pc >= last_uses_.size()) [[unlikely]]
    last_uses_.resize(pc + 1);
  LastUse& last = last_uses_[pc];
  auto site = static_cast<SiteId>(target.site);
  uint64_t offset = reference.address - std::min(reference.address, target.start);
  if (target.block == kNoBlock) {
    const ObjectId object = object_of(reference.element);
    if (object - last.range.first >= last.range.size) last.range = sites_.range_around(object);
    site = last.range.site;
    offset = last.range.offset + (object - last.range.first);
  }
  if (last.use == kNoUse || last.site != site) [[unlikely]] {
    last.use = find_or_append(uses_.ids, {pc, site}, uses_.keys, UseKey{pc, site});
    last.site = site;
  }

  ++time_;
  uint32_t distance = 0;
  bool is_first_use = false;
  Loaded* pointer = target.is_small ? &target.pointer : nearest_pointer(reference.address);
  if (pointer != nullptr && time_ - pointer->time <= Step::kMaxProducerDistance) {
    distance = static_cast<uint32_t>(time_ - pointer->time);
    is_first_use = !pointer->is_used;
    *pointer = {pointer->time, true};
  }
  room_[filled_++] = {reference.address,
                      offset,
                      target.block,
                      last.use,
                      thread & 0xfffff,
                      distance & 0xfff,
                      static_cast<uint16_t>(std::min<uint32_t>(reference.size_bytes, UINT16_MAX)),
                      reference.is_store,
                      is_first_use,
                      is_surprise(pc),
                      reference.was_cached,
                      false};
}

inline StepMaker::Loaded* StepMaker::nearest_pointer(uint64_t address) {
  Loaded* nearest = nullptr;
  uint64_t distance = kReachBytes;
  for (size_t age = 1; age <= other_values_.size(); ++age) {
    const size_t at = (next_other_ - age) % other_values_.size();
    if (address - other_values_[at] >= distance) continue;
    distance = address - other_values_[at];
    nearest = &other_pointers_[at];
  }
  return nearest;
}

inline void StepMaker::add_pointer(const Reference& pointer, Target& target) {
  // The load itself may have been left out, as one from the stack is.
  if (filled_ == 0 || last_pc_ != pc_of(pointer.element)) return;
  room_[filled_ - 1].loads_pointer = true;
  const Loaded loaded{time_ & INT64_MAX, false};
  if (target.is_small) {
    target.pointer = loaded;
  } else {
    const size_t at = next_other_++ % other_values_.size();
    other_pointers_[at] = loaded;
    other_values_[at] = pointer.address;
  }
}

/// A simple branch predictor: it guesses the next instruction from the last 16, or if those are
/// new, from the last one.
inline bool StepMaker::is_surprise(PcId pc) {
  const uint64_t hashed = history_ * kGoldenRatio;
  uint64_t& by_history = next_by_history_[hashed >> (64 - kHistoryIndexBits)];
  PcId& by_last = last_uses_[std::exchange(last_pc_, pc)].next_pc;
  const uint64_t tag = hashed >> 16 << 32;
  const bool is_foretold = (by_history ^ tag) >> 32 == 0 ? by_history == (tag | pc) : by_last == pc;
  by_history = tag | pc;
  by_last = pc;
  history_ = history_ << 4 ^ (uint64_t{pc} + 1) * kGoldenRatio >> 56;
  return !is_foretold;
}

}  // namespace refprof
