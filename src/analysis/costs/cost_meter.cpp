// Sifts out the plain hits of each turn first, and gives the rest their level and their pattern.
#include "analysis/costs/cost_meter.h"

namespace refprof {

namespace {

constexpr size_t kTurn = StandardCore::kTurnReferences;
/// Steps and distances are in lines.
constexpr uint32_t kShortStep = 2;
constexpr uint32_t kLongestPrefetchedStep = 32;
constexpr uint32_t kNearDistance = 4;
/// Lines that are multiples of this apart crowd into a few sets of a real cache.
constexpr uint32_t kCrowdingStep = 32;

/// Whether the difference, taken as signed, lies from -`limit` to `limit`.
constexpr bool is_within(uint32_t difference, uint32_t limit) {
  return difference + limit <= 2 * limit;
}

void add_misses(Cost& cost, Pattern pattern, uint32_t level, Wait wait, double count) {
  cost.l1_misses += level >= 1 ? count : 0;
  cost.l2_misses += level >= 2 ? count : 0;
  cost.l3_misses += level >= 3 ? count : 0;
  cost.stall_ns += count * miss_ns(pattern, level, wait);
}

}  // namespace

Cost PcMisses::cost(Wait wait) const {
  Cost sum{.tlb_misses = static_cast<double>(tlb_misses)};
  for (const Pattern pattern : {kStreamed, kNear, kScattered}) {
    for (uint32_t level = 1; level < lookups[pattern].size(); ++level)
      add_misses(sum, pattern, level, wait, static_cast<double>(lookups[pattern][level]));
  }
  sum.stall_ns += sum.tlb_misses * tlb_miss_ns(wait) + static_cast<double>(heap_splits) * kSplitNs +
                  static_cast<double>(falsely_shared) * kFalseSharingNs;
  sum.watched_misses = watched_lines > 0 ? sum.l1_misses : 0;
  sum.used_bytes = sum.watched_misses * ratio(used_bytes, watched_lines);
  return sum;
}

CostMeter::Core& CostMeter::core_of(uint32_t thread) {
  std::unique_ptr<Core>& core = cores_[thread % cores_.size()];
  // A core's stamps take a sixteenth of its reach.
  if (!core) core = std::make_unique<Core>(Core{StandardCore(thread == 0 ? 1 << 30 : 1 << 28)});
  return *core;
}

template <bool kIsWatching>
[[gnu::always_inline]] inline void CostMeter::look_up(Core& core, PcId pc, uint64_t address,
                                                      const AddressSpace& space) {
  auto [level, tlb_misses] = core.caches.touch(address);
  const auto line = static_cast<uint32_t>(address / StandardCore::kLineBytes);
  Stride& stride = core.strides[pc % core.strides.size()];
  const uint32_t step = line - std::exchange(stride.line, line);
  const uint32_t change = step - std::exchange(stride.step, step);
  if ((change | step % kCrowdingStep) == 0 && step != 0 && level < 2) ++level;
  // Which way these go is hard to foresee, so they are computed without branches.
  const auto flag = [](bool holds) { return static_cast<uint32_t>(holds); };
  const uint32_t is_streamed =
      flag(is_within(step, kShortStep)) |
      (flag(is_within(change, 1)) & flag(is_within(step, kLongestPrefetchedStep)));
  const auto pattern = static_cast<Pattern>(
      (kScattered - flag(is_within(line - core.missed_line, kNearDistance))) & (is_streamed - 1));
  const uint32_t missed = flag(level != 0);
  core.missed_line ^= (core.missed_line ^ line) & -missed;
  PcMisses& counts = counts_[pc];
  ++counts.lookups[pattern][level];
  counts.tlb_misses += tlb_misses;
  if (kIsWatching && missed != 0) core.watch.on_miss(pc, address);
  if ((core.misses_to_sample -= missed) == 0) [[unlikely]]
    sample_miss(core, pc, address, space, pattern, level);
}

void CostMeter::add(uint32_t thread, const AddressBatch& batch, const AddressSpace& space) {
  Core& core = core_of(thread);
  if (counts_.size() < facts_.access_traits.size()) counts_.resize(facts_.access_traits.size());
  size_t done = 0;
  const auto add_up_to = [&](size_t end) {
    while (done < end) {
      const size_t count = std::min(end - done, kTurn - core.position);
      add_references(core, &batch.elements[done], {batch.addresses + done, count}, space);
      done += count;
    }
  };
  for (const auto& [address, pc, position] : batch.prefetches) {
    add_up_to(position);
    // Where the stack lies depends on the environment, and its references are mostly left out.
    if (space.find(address).kind == RegionKind::stack) continue;
    counts_[pc].is_prefetch = true;
    core.watch.is_watching() ? look_up<true>(core, pc, address, space)
                             : look_up<false>(core, pc, address, space);
    core.caches.turn();
  }
  add_up_to(batch.elements.size());
}

void CostMeter::add_references(Core& core, const Element* elements,
                               std::span<const uint64_t> addresses, const AddressSpace& space) {
  std::array<uint8_t, kTurn> indices;
  const auto sifted = std::span(indices).first(core.caches.sift(addresses, indices.data()));
  if (core.watch.is_watching()) {
    for (const size_t at : sifted) look_up<true>(core, pc_of(elements[at]), addresses[at], space);
    for (size_t at = 0; at < addresses.size(); ++at)
      core.watch.on_reference(addresses[at], facts_.access_traits[pc_of(elements[at])].size_bytes);
  } else {
    for (const size_t at : sifted) look_up<false>(core, pc_of(elements[at]), addresses[at], space);
  }
  if (const size_t at = core.sampled_position - core.position; at < addresses.size())
    sample_reference(core, pc_of(elements[at]), addresses[at], space);
  if ((core.position += addresses.size()) == kTurn) turn(core);
}

void CostMeter::turn(Core& core) {
  core.position = 0;
  core.sampled_position = (scrambled(++core.turns) >> 32) % kTurn;
  core.caches.turn();
  core.watch.turn([&](PcId pc, int bytes) {
    ++counts_[pc].watched_lines;
    counts_[pc].used_bytes += bytes;
  });
}

void CostMeter::sample_reference(Core& core, PcId pc, uint64_t address, const AddressSpace& space) {
  constexpr uint64_t kLine = StandardCore::kLineBytes;
  const auto [size_bytes, stores] = facts_.access_traits[pc];
  const Region& region = space.find(address);
  samples_.add(pc, address, size_bytes, region, {.references = 1});
  core.busy.add({address / kLine, bytes_in_line(address, size_bytes), 1, stores ? 1U : 0U, pc});
  if (region.kind == RegionKind::heap && address % kLine + size_bytes > kLine)
    counts_[pc].heap_splits += kTurn;
}

void CostMeter::sample_miss(Core& core, PcId pc, uint64_t address, const AddressSpace& space,
                            Pattern pattern, uint32_t level) {
  core.misses_to_sample = 1 + static_cast<uint32_t>(scrambled(++core.sampled_misses) >> 57);
  Cost cost;
  add_misses(cost, pattern, level, Wait::chained, 1);
  samples_.add(pc, address, facts_.access_traits[pc].size_bytes, space.find(address), cost);
}

std::vector<PcMisses> CostMeter::finish() {
  std::vector<BusyLines*> busy;
  for (const std::unique_ptr<Core>& core : cores_) {
    if (core) busy.push_back(&core->busy);
  }
  for (const auto& [pc, samples] : falsely_shared_samples(busy))
    counts_[pc].falsely_shared = samples * kTurn;
  cores_ = {};
  counts_.resize(facts_.code.pcs().size());
  return std::move(counts_);
}

size_t CostMeter::memory_bytes() const {
  size_t bytes = counts_.capacity() * sizeof(PcMisses) + samples_.memory_bytes();
  for (const std::unique_ptr<Core>& core : cores_) {
    if (core) bytes += sizeof(Core) + core->caches.memory_bytes() + core->busy.memory_bytes();
  }
  return bytes;
}

}  // namespace refprof
