// Lengths of epochs and distances between samples vary by a hash, so that they keep step with no
// loop.
#include "analysis/costs/cost_meter.h"

namespace refprof {

namespace {

/// An epoch ends after about a hundred new lines. One that the epoch before had too pushes nothing
/// out of a cache, and weighs only 1, so a program that seldom misses has long epochs and few
/// touches.
constexpr int64_t kNewLineWeight = 4;
/// After this many turns, samples are four times as far apart.
constexpr uint64_t kDenseTurns = 1 << 14;
constexpr size_t kMostRecentPrefetches = 16;
constexpr size_t kTallyLag = 3;
/// A loop of prefetches alone reaches no checkpoint, so a block ends at this many events too.
constexpr size_t kMostFedEvents = 1 << 19;

/// From 0 to 2^`bits` - 1.
constexpr uint32_t dithered(uint64_t count, int bits) {
  return static_cast<uint32_t>(scrambled(count) >> (64 - bits));
}

}  // namespace

void CostMeter::add(uint32_t thread, const AddressBatch& batch, const AddressSpace& space) {
  const uint32_t number = thread % kStandardCores;
  if (number != core_of_events_) {
    hand_on();
    core_of_events_ = number;
  }
  if (!cores_[number]) cores_[number] = std::make_unique<Core>();
  Core& core = *cores_[number];
  const auto make_room = [&] {
    if (event_count_ > events_.size() - 3 * kTurn) hand_on();
  };
  size_t done = 0;
  const auto add_up_to = [&](size_t end) {
    while (done < end) {
      const size_t count = std::min(end - done, kTurn - core.position);
      add_references(core, &batch.elements[done], {batch.addresses + done, count}, space);
      make_room();
      done += count;
    }
  };
  for (const Prefetch& prefetch : batch.prefetches) {
    add_up_to(prefetch.position);
    add_prefetch(core, prefetch, space);
    make_room();
  }
  add_up_to(batch.elements.size());
}

void CostMeter::add_prefetch(Core& core, const Prefetch& prefetch, const AddressSpace& space) {
  const auto [address, pc, position] = prefetch;
  // Where the stack lies depends on the environment, and its references are mostly left out.
  if (space.find(address).kind == RegionKind::stack) return;
  if (pc >= prefetches_.size()) prefetches_.resize(pc + 1);
  ++prefetches_[pc].all;
  if (core.prefetches.size() < kMostRecentPrefetches)
    core.prefetches.push_back({address / StandardCore::kLineBytes, pc, kLeastPrefetchLead});
  events_[event_count_] = {address, pc, CoreEvent::kTouch};
  count_touches(core, {&events_[event_count_++], 1}, space);
  check_epoch(core);
}

void CostMeter::find_late_prefetches(Core& core, std::span<const uint64_t> addresses) {
  for (RecentPrefetch& it : core.prefetches) {
    const auto next = addresses.first(std::min(addresses.size(), it.references_left));
    const bool is_late = std::ranges::any_of(
        next, [&](uint64_t address) { return address / StandardCore::kLineBytes == it.line; });
    prefetches_[it.pc].late += is_late ? 1 : 0;
    it.references_left = is_late ? 0 : it.references_left - next.size();
  }
  std::erase_if(core.prefetches, [](const RecentPrefetch& it) { return it.references_left == 0; });
}

[[gnu::always_inline]] inline CoreEvent* CostMeter::sift(Core& core, const Element* elements,
                                                         std::span<const uint64_t> addresses,
                                                         CoreEvent* out) {
  const auto epoch = static_cast<uint32_t>(core.epochs);
  int64_t repeats = 0;
#pragma GCC unroll 4
  for (size_t at = 0; at < addresses.size(); ++at) {
    const uint64_t hash = addresses[at] / StandardCore::kLineBytes * kGoldenRatio;
    uint32_t& entry = core.sieve[hash >> (64 - kSieveBits)];
    const uint32_t key = static_cast<uint32_t>(hash >> 16) + epoch;
    if (entry == key) [[likely]]
      continue;
    repeats += static_cast<int64_t>(std::exchange(entry, key) == key - 1);
    *out++ = {addresses[at], pc_of(elements[at]), CoreEvent::kTouch};
  }
  core.weight_to_epoch += repeats * (kNewLineWeight - 1);
  return out;
}

void CostMeter::add_references(Core& core, const Element* elements,
                               std::span<const uint64_t> addresses, const AddressSpace& space) {
  if (!core.prefetches.empty()) find_late_prefetches(core, addresses);
  CoreEvent* const first = &events_[event_count_];
  CoreEvent* end = sift(core, elements, addresses, first);
  count_touches(core, {first, end}, space);
  for (size_t at = 0; core.turns_to_watch_end <= LineWatch::kTurns && at < addresses.size(); ++at)
    *end++ = {addresses[at], facts_.access_traits[pc_of(elements[at])].size_bytes,
              CoreEvent::kWatchedReference};
  event_count_ += end - first;
  if (const size_t at = core.sampled_position - core.position; at < addresses.size())
    sample_reference(core, pc_of(elements[at]), addresses[at], space);
  if ((core.position += addresses.size()) == kTurn) end_turn(core);
}

void CostMeter::count_touches(Core& core, std::span<CoreEvent> touches, const AddressSpace& space) {
  core.weight_to_epoch -= std::ssize(touches) * kNewLineWeight;
  for (size_t& at = core.touches_to_sample; at < touches.size();
       at += 1 + core.spacing * dithered(++core.sampled_touches, 8)) {
    const PcId pc{touches[at].pc_or_size};
    const uint64_t address = touches[at].address;
    touches[at].kind =
        CoreEvent::kSampledTouch +
        2 * samples_.add(pc, address, facts_.access_traits[pc].size_bytes, space.find(address)) +
        (core.spacing > 1 ? 1 : 0);
  }
  core.touches_to_sample -= touches.size();
}

void CostMeter::sample_reference(Core& core, PcId pc, uint64_t address, const AddressSpace& space) {
  constexpr uint64_t kLine = StandardCore::kLineBytes;
  const auto [size_bytes, stores] = facts_.access_traits[pc];
  const Region& region = space.find(address);
  samples_.cost_of(samples_.add(pc, address, size_bytes, region)).references += core.spacing;
  const uint64_t bytes = bytes_in_line(address, size_bytes);
  core.busy.add(
      {address / kLine, bytes, stores ? bytes : 0, core.spacing, stores ? core.spacing : 0, pc});
  if (region.kind == RegionKind::heap && address % kLine + size_bytes > kLine)
    heap_splits_[pc] += kTurn * core.spacing;
}

void CostMeter::end_turn(Core& core) {
  core.position = 0;
  if (++core.turns == kDenseTurns) core.spacing = CoreEvent::kWideSpacing;
  // A position past the turn's end samples nothing.
  core.sampled_position = dithered(core.turns, 16) % (kTurn * core.spacing);
  check_epoch(core);
  uint32_t& turns = core.turns_to_watch_end;
  if (turns <= LineWatch::kTurns) tell(CoreEvent::kWatchedTurnEnd);
  // Watches come often at first, so that a short run has some.
  if (--turns == 0)
    turns = LineWatch::kTurns + 32 + dithered(~core.turns, core.turns < 1 << 15 ? 7 : 11);
  if (turns == LineWatch::kTurns) tell(CoreEvent::kStartWatch);
}

void CostMeter::check_epoch(Core& core) {
  if (core.weight_to_epoch > 0) return;
  core.weight_to_epoch = kNewLineWeight * (64 + dithered(++core.epochs, 7));
  tell(CoreEvent::kNextEpoch);
}

void CostMeter::hand_on() {
  if (event_count_ == 0) return;
  fed_events_ += event_count_;
  feed_.add(core_of_events_, std::span(events_).first(std::exchange(event_count_, 0)));
  if (fed_events_ >= kMostFedEvents) checkpoint();
}

size_t CostMeter::checkpoint() {
  fed_events_ = 0;
  hand_on();
  tally_bytes_ = feed_.hand_over(kTallyLag).value_or(tally_bytes_);
  size_t bytes = tally_bytes_ + samples_.memory_bytes();
  for (const std::unique_ptr<Core>& core : cores_)
    bytes += core ? sizeof(Core) + core->busy.memory_bytes() : 0;
  return bytes;
}

std::vector<PcMisses> CostMeter::finish() {
  hand_on();
  feed_.hand_over(0);
  tally_.drop_cores();
  for (uint32_t use = 0; use < tally_.sampled_misses().size(); ++use)
    samples_.cost_of(use).add(tally_.sampled_misses()[use]);
  std::vector<PcMisses> counts = tally_.take_counts();
  counts.resize(facts_.code.pcs().size());
  std::vector<BusyLines*> busy;
  for (const std::unique_ptr<Core>& core : cores_) {
    if (core) busy.push_back(&core->busy);
  }
  for (const auto& [pc, samples] : falsely_shared_samples(busy))
    counts[pc].falsely_shared = samples * kTurn;
  for (const auto& [pc, splits] : heap_splits_) counts[pc].heap_splits = splits;
  for (size_t pc = 0; pc < prefetches_.size(); ++pc)
    counts[pc].timely_share =
        ratio(prefetches_[pc].all - prefetches_[pc].late, prefetches_[pc].all);
  return counts;
}

}  // namespace refprof
