// Adds each step to the counts of its use.
#include "features/advise/use_counts.h"

#include <cmath>
#include <numeric>

#include "features/advise/advice.h"

namespace refprof {

namespace {

void count_offset(const Step& step, UseCounts& use) {
  OffsetUse& offsets = use.offsets;
  if (step.offset < use.low_offsets.size()) use.low_offsets[step.offset] = true;
  if (offsets.count++ == 0) offsets.least_offset = offsets.most_offset = step.offset;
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
  offsets.pointer_loads += static_cast<uint64_t>(step.loads_pointer);
}

void count_step(const Step& step, UseCounts& use) {
  count_offset(step, use);
  ++use.timed_references;
  use.stores |= step.is_store;
  use.line_moves += static_cast<uint64_t>((step.address ^ use.last_address) >= kModelLineBytes);
  const auto move =
      static_cast<int64_t>(step.address - std::exchange(use.last_address, step.address));
  use.far_moves += static_cast<uint64_t>(std::abs(move) >= static_cast<int64_t>(kModelLineBytes));
  if (move != 0) {
    ++use.moves;
    if (move == std::exchange(use.last_move, move)) {
      ++use.regular_moves;
      use.stride_bytes = move;
    }
  }
  use.first_uses += static_cast<uint64_t>(step.is_first_use);
  if (step.producer_distance != 0) use.producers.add(step.producer().use);
}

}  // namespace

void FrequentUses::add_rarer(UseId use) {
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

std::vector<UseCounts> count_uses(const Replay& replay) {
  constexpr uint64_t kLeastVectorBytes = 16;
  std::vector<UseCounts> uses(replay.uses().size());
  std::array<uint64_t, 8> last_vectors{};
  size_t vectors = 0;
  // A compiler may keep a stencil's neighbours in registers. Then the same bytes are loaded in
  // another phase only a row later, so each place in memory remembers its last vector too.
  std::vector<uint64_t> last_at_place(4096);
  UseId last = kNoUse;
  for (const Batch& batch : replay.excerpt()) {
    for (const Step& step : batch.steps) {
      UseCounts& use = uses[step.use];
      use.run_references += batch.weight;
      count_step(step, use);
      uses[std::exchange(last, step.use)].successors.add(step.use);
      if (step.size_bytes < kLeastVectorBytes) continue;
      use.line_splits += step.address % kModelLineBytes + step.size_bytes > kModelLineBytes ? 1 : 0;
      const auto is_out_of_phase = [&](uint64_t other) {
        const uint64_t distance = std::max(step.address, other) - std::min(step.address, other);
        return distance < step.size_bytes && distance != 0;
      };
      const uint64_t before = std::exchange(
          last_at_place[step.address / step.size_bytes % last_at_place.size()], step.address);
      use.out_of_phase +=
          is_out_of_phase(before) || std::ranges::any_of(last_vectors, is_out_of_phase) ? 1 : 0;
      last_vectors[vectors++ % last_vectors.size()] = step.address;
    }
  }
  for (const UseId use : ids_below<UseId>(uses.size()))
    uses[use].offsets.pc = replay.uses()[use].pc;
  return uses;
}

OffsetRecount::OffsetRecount(std::vector<UseCounts>& uses) : uses_(uses) {
  for (UseCounts& use : uses) use.offsets = {use.offsets.pc};
}

void OffsetRecount::add(const Batch& batch) {
  uses_.resize(batch.use_count);
  for (const Step& step : batch.steps) {
    count_offset(step, uses_[step.use]);
    lines_[scrambled(step.address / kModelLineBytes) >> (64 - kLineHashBits)] = true;
  }
}

double OffsetRecount::touched_bytes() const {
  constexpr double kBits = 1 << kLineHashBits;
  return -kBits * std::log1p(-static_cast<double>(lines_.count()) / kBits) * kModelLineBytes;
}

}  // namespace refprof
