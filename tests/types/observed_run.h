// Records a program, and gathers the evidence for each chain of calls that allocates.
#pragma once

#include <map>
#include <numeric>

#include "input/record/record.h"
#include "program/objects/namer.h"
#include "program/types/type_finder.h"

namespace refprof {

class ObservedRun final : private ReferenceSink {
 public:
  explicit ObservedRun(const Command& command) {
    Resolver resolver({}, facts_, *this);
    status = record_program({command}, resolver).status;
    resolver.flush();
    Namer namer(facts_);
    namer.name_code();
    catalog = namer.catalog();
    for (const auto& [key, use] : uses_) chains[key.first].uses.push_back(use);
    for (auto& [context, evidence] : chains) {
      evidence.calls = facts_.objects.contexts()[context].calls;
      std::ranges::stable_sort(evidence.uses, std::greater(), &OffsetUse::count);
    }
  }

  Frame user_frame(const HeapEvidence& evidence) const {
    const UserFrame user = find_user_frame(catalog, evidence.calls);
    const InlineChain& frames = catalog.instructions[evidence.calls[user.call]].frames;
    return frames.empty() ? Frame() : frames[user.frame];
  }

  ExitStatus status;
  Catalog catalog;
  std::map<uint32_t, HeapEvidence> chains;
  /// The chain of the block that was last allocated at each address.
  std::map<uint64_t, uint32_t, std::greater<>> chain_of_block;

 private:
  bool follows_heap() const override { return true; }

  void on_allocation(uint32_t /*thread*/, const HeapBlock& block) override {
    const uint32_t context = facts_.objects.context_of(block.object);
    starts_[block.object] = block.start;
    chain_of_block.erase(chain_of_block.upper_bound(block.start + block.size_bytes),
                         chain_of_block.lower_bound(block.start));
    chain_of_block[block.start] = context;
    HeapEvidence& evidence =
        chains.try_emplace(context, HeapEvidence{.least_bytes = UINT64_MAX}).first->second;
    evidence.least_bytes = std::min(evidence.least_bytes, block.size_bytes);
    evidence.most_bytes = std::max(evidence.most_bytes, block.size_bytes);
    evidence.size_step = std::gcd(evidence.size_step, block.size_bytes);
  }

  void on_references(uint32_t /*thread*/, std::span<const Reference> references) override {
    for (const Reference& reference : references) {
      const ObjectId object = object_of(reference.element);
      if (!ObjectNames::is_heap(object)) continue;
      const uint64_t offset = reference.address - starts_.at(object);
      const PcId pc = pc_of(reference.element);
      OffsetUse& use = uses_[{facts_.objects.context_of(object), pc}];
      if (use.count++ == 0) use = {pc, 1, reference.size_bytes, offset, offset};
      use.step = std::gcd(use.step,
                          std::max(offset, use.least_offset) - std::min(offset, use.least_offset));
      use.least_offset = std::min(use.least_offset, offset);
      use.most_offset = std::max(use.most_offset, offset);
    }
  }

  RunFacts facts_;
  absl::flat_hash_map<ObjectId, uint64_t> starts_;
  std::map<std::pair<uint32_t, PcId>, OffsetUse> uses_;
};

}  // namespace refprof
