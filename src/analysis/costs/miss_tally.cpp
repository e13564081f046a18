// Takes a row of touches through one short loop after the other, so that the host can overlap them.
#include "analysis/costs/miss_tally.h"

namespace refprof {

namespace {

constexpr size_t kMostTouches = 128;
/// Steps and distances are in lines.
constexpr uint32_t kShortStep = 2;
constexpr uint32_t kLongestPrefetchedStep = 32;
constexpr uint32_t kNearDistance = 4;
/// Lines that are multiples of this apart crowd into a few sets of a real cache.
constexpr uint32_t kCrowdingStep = 32;

/// 1 if the difference, taken as signed, lies from -`limit` to `limit`.
constexpr uint32_t within(uint32_t difference, uint32_t limit) {
  return static_cast<uint32_t>(difference + limit <= 2 * limit);
}

void add_misses(Cost& cost, Pattern pattern, uint32_t level, Wait wait, double count) {
  cost.l1_misses += level >= 1 ? count : 0;
  cost.l2_misses += level >= 2 ? count : 0;
  cost.l3_misses += level >= 3 ? count : 0;
  cost.stall_ns += count * miss_ns(pattern, level, wait);
}

bool is_touch(const CoreEvent& event) {
  return event.kind == CoreEvent::kTouch || event.kind >= CoreEvent::kSampledTouch;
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

[[gnu::always_inline]] inline MissTally::Outcome MissTally::outcome_of(Core& core,
                                                                       const CoreEvent& touch,
                                                                       StandardCore::Lookup found) {
  const auto line = static_cast<uint32_t>(touch.address / StandardCore::kLineBytes);
  Stride& stride = core.strides[touch.pc_or_size % core.strides.size()];
  const uint32_t step = line - std::exchange(stride.line, line);
  const uint32_t earlier_step = std::exchange(stride.step, step);
  const uint32_t change = step - earlier_step;
  if ((change | step % kCrowdingStep) == 0 && step != 0 && found.level < 2) ++found.level;
  // Which way these go is hard to foresee, so they are computed without branches.
  // A copy such as `rep movs` moves along two streams in turn.
  const uint32_t is_streamed = within(step, kShortStep) | within(step + earlier_step, kShortStep) |
                               (within(change, 1) & within(step, kLongestPrefetchedStep));
  const uint32_t is_near = within(line - core.missed_line, kNearDistance) &
                           static_cast<uint32_t>(found.level <= core.missed_level);
  const uint32_t pattern = (kScattered - is_near) & (is_streamed - 1);
  core.missed_level = found.level != 0 ? found.level : core.missed_level;
  core.missed_line = found.level != 0 ? line : core.missed_line;
  return {static_cast<Pattern>(pattern), static_cast<uint8_t>(found.level),
          static_cast<uint8_t>(found.tlb_misses)};
}

void MissTally::add(uint32_t core_number, std::span<const CoreEvent> events) {
  std::unique_ptr<Core>& core = cores_[core_number];
  // A core's stamps take a sixteenth of its reach.
  if (!core)
    core = std::make_unique<Core>(Core{StandardCore(core_number == 0 ? 1 << 30 : 1 << 28)});
  while (!events.empty()) {
    size_t count = 1;
    if (is_touch(events.front())) {
      count = add_touches(*core, events.first(std::min(events.size(), kMostTouches)));
    } else {
      handle(*core, events.front());
    }
    events = events.subspan(count);
  }
}

size_t MissTally::add_touches(Core& core, std::span<const CoreEvent> events) {
  std::array<StandardCore::Place, kMostTouches> places;
  size_t count = 0;
  uint32_t last_pc = 0;
  uint32_t kinds = CoreEvent::kTouch;
  for (; count < events.size() && is_touch(events[count]); ++count) {
    const CoreEvent& touch = events[count];
    load_far_after(&touch);
    places[count] = core.caches.place_of(touch.address);
    last_pc = std::max(last_pc, touch.pc_or_size);
    kinds |= touch.kind;
  }
  if (last_pc >= counts_.size()) counts_.resize(last_pc + 1);
  std::array<StandardCore::Lookup, kMostTouches> lookups;
  core.caches.touch(std::span(places).first(count), lookups.data());
  std::array<Outcome, kMostTouches> outcomes;
  for (size_t at = 0; at < count; ++at) outcomes[at] = outcome_of(core, events[at], lookups[at]);
  for (size_t at = 0; at < count; ++at) {
    PcMisses& counts = counts_[events[at].pc_or_size];
    const Outcome outcome = outcomes[at];
    ++counts.lookups[outcome.pattern][outcome.level];
    counts.tlb_misses += outcome.tlb_misses;
  }
  const bool is_watching = core.watch.is_watching();
  for (size_t at = 0; at < count && (kinds != CoreEvent::kTouch || is_watching); ++at) {
    const CoreEvent& touch = events[at];
    if (is_watching && outcomes[at].level != 0)
      core.watch.on_miss(PcId{touch.pc_or_size}, touch.address);
    if (touch.kind == CoreEvent::kTouch) continue;
    const uint32_t use = (touch.kind - CoreEvent::kSampledTouch) / 2;
    const bool is_wide = (touch.kind - CoreEvent::kSampledTouch) % 2 != 0;
    if (use >= sampled_.size()) sampled_.resize(use + 1);
    add_misses(sampled_[use], outcomes[at].pattern, outcomes[at].level, Wait::chained,
               is_wide ? CoreEvent::kWideSpacing : 1);
  }
  return count;
}

void MissTally::handle(Core& core, const CoreEvent& event) {
  LineWatch& watch = core.watch;
  if (event.kind == CoreEvent::kNextEpoch) return core.caches.next_epoch();
  if (event.kind == CoreEvent::kStartWatch) return watch.start();
  if (!watch.is_watching()) return;
  if (event.kind == CoreEvent::kWatchedReference)
    return watch.on_reference(event.address, event.pc_or_size);
  watch.end_turn([&](PcId pc, int bytes) {
    ++counts_[pc].watched_lines;
    counts_[pc].used_bytes += bytes;
  });
}

size_t MissTally::memory_bytes() const {
  size_t bytes = counts_.capacity() * sizeof(PcMisses) + sampled_.capacity() * sizeof(Cost);
  for (const std::unique_ptr<Core>& core : cores_) {
    if (core) bytes += sizeof(Core) + core->caches.memory_bytes();
  }
  return bytes;
}

}  // namespace refprof
