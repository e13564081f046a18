#include "analysis/replay/steps.h"

#include "base/numbers.h"

namespace refprof {

namespace {

constexpr size_t kBatchSteps = 1 << 17;
/// A pointer into a block of up to this size gives access to all of it, and a pointer into a larger
/// one to this much after the place that it points to.
constexpr uint64_t kReachBytes = 1024;
constexpr uint64_t kMaxProducerDistance = 4096;
constexpr int kHistoryIndexBits = 14;

}  // namespace

StepMaker::StepMaker(SiteTable& sites, StepTables& tables, Consumer consumer)
    : sites_(sites),
      tables_(tables),
      consumer_(std::move(consumer)),
      next_by_history_(1 << kHistoryIndexBits) {}

void StepMaker::on_allocation(uint32_t /*thread*/, const HeapBlock& block) {
  const uint64_t index = ObjectNames::heap_index(block.object);
  if (index >= block_of_object_.size())
    block_of_object_.extend(index + 1 - block_of_object_.size());
  block_of_object_[index] = static_cast<BlockId>(tables_.blocks.size());
  tables_.blocks.push_back({block.start, block.size_bytes, sites_.site_of_block(block.object),
                            sites_.context_of_block(block.object)});
  tables_.heap_events.push_back(block_of_object_[index]);
  to_block_.extend(1);
  if (tables_.keeps_hints && !block.hints.empty()) add_hints(block.hints);
}

void StepMaker::add_hints(std::span<const Hint> hints) {
  tables_.hints.extend(tables_.blocks.size() - tables_.hints.size());
  BlockHints& kept = tables_.hints[tables_.blocks.size() - 1];
  for (size_t index = 0; index < std::min(hints.size(), kept.size()); ++index) {
    const auto [value, object] = hints[index];
    const BlockId block = block_of(object);
    kept[index] =
        block != 0 ? BlockHint(block, value - tables_.blocks[block].start) : BlockHint(value);
  }
}

void StepMaker::on_free(uint32_t /*thread*/, const HeapBlock& block) {
  tables_.heap_events.push_back(block_of(block.object));
}

BlockId StepMaker::block_of(ObjectId object) const {
  return ObjectNames::is_heap(object) ? block_of_object_[ObjectNames::heap_index(object)] : 0;
}

bool StepMaker::is_small(BlockId block) const {
  return block != 0 && tables_.blocks[block].size_bytes <= kReachBytes;
}

void StepMaker::on_references(uint32_t /*thread*/, std::span<const Reference> references) {
  for (const Reference& reference : references) {
    const BlockId block = block_of(object_of(reference.element));
    __builtin_prefetch(&tables_.blocks[block]);
    __builtin_prefetch(&to_block_[block]);
  }
  for (const Reference& reference : references) {
    if (reference.is_pointer) {
      add_pointer(reference);
    } else {
      add_step(reference);
    }
  }
}

void StepMaker::add_step(const Reference& reference) {
  // Only now is the last step complete, as its value has had its turn.
  if (steps_.size() == kBatchSteps) {
    consumer_(steps_);
    steps_.clear();
  }
  const PcId pc = pc_of(reference.element);
  const ObjectId object = object_of(reference.element);
  if (pc >= last_uses_.size()) last_uses_.resize(pc + 1);
  LastUse& last = last_uses_[pc];
  ReplayStep& step = steps_.emplace_back();
  step.address = reference.address;
  step.block = block_of(object);
  step.size_bytes = static_cast<uint16_t>(std::min<uint32_t>(reference.size_bytes, UINT16_MAX));
  step.is_store = reference.is_store;
  step.is_surprise = is_surprise(pc);

  SiteId site = 0;
  if (step.block != 0) {
    site = tables_.blocks[step.block].site;
    const uint64_t start = tables_.blocks[step.block].start + sites_[site].header_bytes;
    step.offset = reference.address - std::min(reference.address, start);
  } else {
    if (object - last.range.first >= last.range.size) last.range = sites_.range_around(object);
    site = last.range.site;
    step.offset = last.range.offset + (object - last.range.first);
  }
  if (last.use == 0 || last.site != site) {
    last.site = site;
    last.use = use_ids_.try_emplace({pc, site}, tables_.uses.size()).first->second;
    if (last.use == tables_.uses.size()) tables_.uses.push_back({pc, site});
  }
  step.use = last.use;

  ++time_;
  Loaded* pointer = pointer_to(step);
  if (pointer != nullptr && pointer->time != 0 && time_ - pointer->time <= kMaxProducerDistance) {
    step.producer = pointer->producer;
    step.producer_distance = static_cast<uint16_t>(time_ - pointer->time);
    step.is_first_use = !std::exchange(pointer->used, true);
  }
}

StepMaker::Loaded* StepMaker::pointer_to(const ReplayStep& step) {
  if (is_small(step.block)) return &to_block_[step.block];
  Loaded* nearest = nullptr;
  uint64_t distance = kReachBytes;
  for (size_t age = 1; age <= to_others_.size(); ++age) {
    Loaded& pointer = to_others_[(next_other_ - age) % to_others_.size()];
    if (step.address - pointer.value >= distance) continue;
    distance = step.address - pointer.value;
    nearest = &pointer;
  }
  return nearest;
}

void StepMaker::add_pointer(const Reference& pointer) {
  // The load itself may have been left out, as one from the stack is.
  if (steps_.empty() || tables_.uses[steps_.back().use].pc != pc_of(pointer.element)) return;
  ReplayStep& load = steps_.back();
  load.loads_pointer = true;
  const BlockId block = block_of(object_of(pointer.element));
  (is_small(block) ? to_block_[block] : to_others_[next_other_++ % to_others_.size()]) = {
      {load.offset, load.block, load.use}, time_, pointer.address, false};
}

/// Foretells an instruction from the last 16, if those have been seen, and else from the last one.
bool StepMaker::is_surprise(PcId pc) {
  const uint64_t hashed = history_ * kGoldenRatio;
  uint64_t& by_history = next_by_history_[hashed >> (64 - kHistoryIndexBits)];
  PcId& by_last = last_uses_[std::exchange(last_pc_, pc)].next_pc;
  const uint64_t tag = hashed >> 16 << 32;
  const PcId foretold = (by_history ^ tag) >> 32 == 0 ? static_cast<PcId>(by_history) : by_last;
  by_history = tag | pc;
  by_last = pc;
  history_ = history_ << 4 ^ (pc + 1) * kGoldenRatio >> 56;
  return foretold != pc;
}

void replay_steps(Recording& recording, const char* activity, SiteTable& sites, StepTables& tables,
                  const StepMaker::Consumer& consumer) {
  StepMaker steps(sites, tables, consumer);
  recording.replay(steps, activity);
  steps.finish();
}

}  // namespace refprof
