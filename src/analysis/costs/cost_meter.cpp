// Lengths of epochs and distances between samples vary by a hash, so that they keep step with no
// loop.
#include "analysis/costs/cost_meter.h"

namespace refprof {

namespace {

constexpr size_t kMostSifted = 64;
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
  const uint64_t salt = core.epochs << 47;
  const auto is_new = [&](uint64_t key) {
    return static_cast<uint64_t>(
        std::exchange(core.sieve[key * kGoldenRatio >> (64 - kSieveBits)], key) != key);
  };
  const auto key_at = [&](size_t at) { return (addresses[at] / StandardCore::kLineBytes) ^ salt; };
  // Some processors hold back a load until the addresses of earlier stores are known. So keys are
  // loaded four at a time, and the results go into a mask.
  uint64_t touches = 0;
  size_t at = 0;
  for (; at + 4 <= addresses.size(); at += 4) {
    const std::array keys{key_at(at), key_at(at + 1), key_at(at + 2), key_at(at + 3)};
    uint64_t four = is_new(keys[0]);
    four += 2 * is_new(keys[1]);
    four += 4 * is_new(keys[2]);
    touches |= (four + 8 * is_new(keys[3])) << at;
  }
  for (; at < addresses.size(); ++at) touches |= is_new(key_at(at)) << at;
  for (; touches != 0; touches &= touches - 1) {
    const size_t index = std::countr_zero(touches);
    *out++ = {addresses[index], pc_of(elements[index]), CoreEvent::kTouch};
  }
  return out;
}

void CostMeter::add_references(Core& core, const Element* elements,
                               std::span<const uint64_t> addresses, const AddressSpace& space) {
  if (!core.prefetches.empty()) find_late_prefetches(core, addresses);
  CoreEvent* const first = &events_[event_count_];
  CoreEvent* end = first;
  for (size_t at = 0; at < addresses.size(); at += kMostSifted)
    end = sift(core, elements + at,
               addresses.subspan(at, std::min(kMostSifted, addresses.size() - at)), end);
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
  core.touches_to_epoch -= std::ssize(touches);
  for (size_t& at = core.touches_to_sample; at < touches.size();
       at += 1 + dithered(++core.sampled_touches, 8)) {
    const PcId pc{touches[at].pc_or_size};
    const uint64_t address = touches[at].address;
    touches[at].kind =
        CoreEvent::kSampledTouch +
        samples_.add(pc, address, facts_.access_traits[pc].size_bytes, space.find(address));
  }
  core.touches_to_sample -= touches.size();
}

void CostMeter::sample_reference(Core& core, PcId pc, uint64_t address, const AddressSpace& space) {
  constexpr uint64_t kLine = StandardCore::kLineBytes;
  const auto [size_bytes, stores] = facts_.access_traits[pc];
  const Region& region = space.find(address);
  ++samples_.cost_of(samples_.add(pc, address, size_bytes, region)).references;
  const uint64_t bytes = bytes_in_line(address, size_bytes);
  core.busy.add({address / kLine, bytes, stores ? bytes : 0, 1, stores ? 1U : 0U, pc});
  if (region.kind == RegionKind::heap && address % kLine + size_bytes > kLine)
    heap_splits_[pc] += kTurn;
}

void CostMeter::end_turn(Core& core) {
  core.position = 0;
  core.sampled_position = dithered(++core.turns, 7);
  static_assert(kTurn == 1 << 7);
  check_epoch(core);
  uint32_t& turns = core.turns_to_watch_end;
  if (turns <= LineWatch::kTurns) tell(CoreEvent::kWatchedTurnEnd);
  // Watches come often at first, so that a short run has some.
  if (--turns == 0)
    turns = LineWatch::kTurns + 32 + dithered(~core.turns, core.turns < 1 << 15 ? 7 : 11);
  if (turns == LineWatch::kTurns) tell(CoreEvent::kStartWatch);
}

void CostMeter::check_epoch(Core& core) {
  if (core.touches_to_epoch > 0) return;
  core.touches_to_epoch = 64 + dithered(++core.epochs, 7);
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
