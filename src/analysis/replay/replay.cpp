// Moves each step to where a variant has its data, and runs it on that variant's machine.
#include "analysis/replay/replay.h"

#include <deque>

namespace refprof {

namespace {

/// A heap history keeps every block in memory, with its registers.
constexpr AllocationLimit kReplayedAllocations{50'000'000, 20'000'000};

class VariantTimer {
 public:
  VariantTimer(const Variant& variant, std::span<const UseKey> uses)
      : variant_(variant), machine_(variant.machine) {
    if (!variant.fields) return;
    for (const UseKey& use : uses)
      moves_fields_.push_back(use.site == variant.fields->site ? 1 : 0);
  }

  void add(const Batch& batch) {
    REFPROF_ASSERT(!variant_.fields || batch.use_count == moves_fields_.size());
    use_times_.resize(batch.use_count);
    if (variant_.observer) step_times_.resize(batch.steps.size());
    size_t done = 0;
    if (variant_.prefetches) {
      for (const auto& [after, is_chained, address] : variant_.prefetches(batch)) {
        run(batch.steps, std::exchange(done, after + 1), after + 1);
        machine_.prefetch(address, is_chained);
      }
    }
    run(batch.steps, done, batch.steps.size());
    if (variant_.observer) variant_.observer(batch, step_times_);
  }

  Timing finish() const {
    Timing timing{.memory_bytes =
                      machine_.meter().memory_lines() * variant_.machine.levels.back().line_bytes};
    for (const Picoseconds time : use_times_) timing.ns += timing.use_ns.emplace_back(to_ns(time));
    return timing;
  }

 private:
  static constexpr size_t kStepsAtOnce = 128;

  /// The addresses of several steps are worked out first, so that the host's own misses overlap.
  void run(std::span<const Step> steps, size_t first, size_t end) {
    std::array<uint64_t, kStepsAtOnce> addresses;
    for (; first < end; first += kStepsAtOnce) {
      const std::span<const Step> part = steps.subspan(first, std::min(end - first, kStepsAtOnce));
      for (size_t at = 0; at < part.size(); ++at)
        machine_.expect(addresses[at] = address_of(part[at]));
      for (size_t at = 0; at < part.size(); ++at) {
        const Picoseconds time = machine_.access(part[at].at(addresses[at]));
        use_times_[part[at].use] += time;
        if (!step_times_.empty()) step_times_[first + at] = time;
      }
    }
  }

  uint64_t address_of(const Step& step) const {
    const uint64_t start = variant_.heap ? variant_.heap->start_of(step.block) : 0;
    if (variant_.fields && moves_fields_[step.use] != 0)
      return variant_.fields->address_of(step, start);
    return start != 0 ? start + step.offset : step.address;
  }

  const Variant& variant_;
  TimedMachine machine_;
  /// These two are by UseId.
  std::vector<uint8_t> moves_fields_;
  std::vector<Picoseconds> use_times_;
  std::vector<Picoseconds> step_times_;
};

}  // namespace

RecordingOptions for_replays(const ReferenceOptions& references) {
  return {.references = references,
          .keeps_values = true,
          .keeps_registers = true,
          .keeps_heap_history = true,
          .is_replayed = true,
          .allocation_limit = kReplayedAllocations};
}

Replay::Replay(Recording& recording)
    : recording_(recording), sites_(recording.facts(), recording.namer()) {
  REFPROF_ASSERT(recording.facts().heap.has_value());
}

std::vector<Timing> Replay::time(const char* activity, const std::vector<Variant>& variants,
                                 std::vector<StepReader> readers) {
  std::deque<VariantTimer> timers;
  for (const Variant& variant : variants) {
    readers.emplace_back(
        std::bind_front(&VariantTimer::add, &timers.emplace_back(variant, uses())));
  }
  if (readers.empty()) return {};
  StepQueue queue(readers);
  StepMaker maker(heap(), sites_, uses_, queue);
  recording_.replay(maker, activity);
  maker.flush();
  queue.finish();
  std::vector<Timing> timings;
  timings.reserve(timers.size());
  for (const VariantTimer& timer : timers) timings.push_back(timer.finish());
  return timings;
}

}  // namespace refprof
