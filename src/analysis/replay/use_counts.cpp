#include "analysis/replay/use_counts.h"

#include <numeric>

#include "base/parallel.h"

namespace refprof {

void FrequentUses::add(UseId use) {
  constexpr size_t kMaxEntries = 24;
  auto entry = std::ranges::find(entries_, use, &Entry::first);
  if (entry == entries_.end()) {
    if (entries_.size() < kMaxEntries) entries_.emplace_back();
    entry = entries_.end() - 1;
    entry->first = use;
  }
  ++entry->second;
  for (; entry != entries_.begin() && entry[-1].second < entry->second; --entry) {
    std::swap(entry[-1], *entry);
  }
}

UseCounter::UseCounter(const HierarchyShape& machine, const StepTables& tables)
    : tables_(tables), actual_(machine, false), perfect_({.levels = {}}, false) {}

void UseCounter::add(std::span<const ReplayStep> steps) {
  counts_.resize(tables_.uses.size());
  last_moves_.resize(counts_.size());
  actual_ns_.resize(counts_.size());
  run_in_parallel({[&] {
                     for (const ReplayStep& step : steps)
                       actual_ns_[step.use] += actual_.run(step, step.address);
                   },
                   [&] {
                     for (const ReplayStep& step : steps) count(step);
                   }});
  for (size_t use = 0; use < counts_.size(); ++use) counts_[use].ns = actual_ns_[use];
}

void UseCounter::count(const ReplayStep& step) {
  UseCounts& use = counts_[step.use];
  use.perfect_ns += perfect_.run(step, step.address);
  OffsetUse& offsets = use.offsets;
  if (offsets.count++ == 0) {
    offsets.pc = tables_.uses[step.use].pc;
    offsets.least_offset = offsets.most_offset = step.offset;
  }
  if (step.offset != offsets.least_offset && offsets.step != 1) {
    const uint64_t distance =
        std::max(step.offset, offsets.least_offset) - std::min(step.offset, offsets.least_offset);
    if (offsets.step == 0 || distance % offsets.step != 0) {
      offsets.step = std::gcd(offsets.step, distance);
    }
  }
  offsets.least_offset = std::min(offsets.least_offset, step.offset);
  offsets.most_offset = std::max(offsets.most_offset, step.offset);
  offsets.size_bytes = std::max<uint32_t>(offsets.size_bytes, step.size_bytes);
  if (step.offset < use.low_offsets.size()) use.low_offsets.set(step.offset);
  offsets.pointer_loads += static_cast<uint64_t>(step.loads_pointer);

  LastMove& last = last_moves_[step.use];
  if (const auto move = static_cast<int64_t>(step.address - last.address); move != 0) {
    ++use.moves;
    if (move == last.step) {
      ++use.regular_moves;
      use.stride_bytes = move;
    }
    last = {step.address, move};
  }
  use.first_uses += static_cast<uint64_t>(step.is_first_use);
  if (step.producer.use != 0) use.producers.add(step.producer.use);
  counts_[std::exchange(last_use_, step.use)].successors.add(step.use);
}

}  // namespace refprof
