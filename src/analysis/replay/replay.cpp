// Moves each step to where a variant has its data, and runs it on that variant's machine.
#include "analysis/replay/replay.h"

#include <numeric>

#include "base/feed.h"
#include "base/numbers.h"
#include "base/parallel.h"

namespace refprof {

namespace {

/// Resolving references and making steps of them take about equally long, so each gets a thread.
class StepFeed final : public ReferenceSink {
 public:
  explicit StepFeed(StepMaker& maker)
      : maker_(maker), feed_(std::bind_front(&StepMaker::add, &maker)) {}

  bool follows_pointers() const override { return true; }
  void on_references(uint32_t thread, std::span<const Reference> references) override {
    feed_.add(thread, references);
    if (++batches_ % kBatchesInBlock == 0) feed_.hand_over(kBlocksAhead);
  }
  void on_pause() override {
    finish();
    maker_.start_burst();
  }
  void finish() { feed_.hand_over(0); }

 private:
  static constexpr uint64_t kBatchesInBlock = 32;
  static constexpr size_t kBlocksAhead = 6;

  StepMaker& maker_;
  uint64_t batches_ = 0;
  Feed<Reference> feed_;
};

class VariantTimer {
 public:
  VariantTimer(const Variant& variant, std::span<const UseKey> uses, const Excerpt& excerpt)
      : variant_(variant),
        warms_(excerpt.share() < 1 &&
               variant.machine.levels.back().size_bytes() >= excerpt.cache_bytes()),
        machine_(variant.machine),
        paces_(variant.paces),
        use_ns_(uses.size()) {
    paces_.resize(uses.size());
    for (const UseKey& use : uses)
      moves_fields_.push_back(variant.fields && use.site == variant.fields->site ? 1 : 0);
  }

  Timing time(std::span<const Batch> batches, Progress& progress) {
    for (size_t at = 0; at < batches.size(); ++at) {
      Batch batch = batches[at];
      if (at < variant_.first_timed_batch) batch.weight = 0;
      if (variant_.edit) batch.steps = edited(batch);
      add(batch);
      ++progress.done;
    }
    return {use_ns_, std::reduce(use_ns_.begin(), use_ns_.end())};
  }

 private:
  /// How many steps ahead the host is asked for what they will need, so that its misses overlap.
  static constexpr size_t kAhead = 16;

  std::span<const Step> edited(const Batch& batch) {
    edited_.assign(batch.steps.begin(), batch.steps.end());
    variant_.edit(batch, edited_);
    // For each step, how many of those before it are kept.
    std::vector<uint32_t> kept{0};
    for (const Step& step : edited_) kept.push_back(kept.back() + (step.size_bytes != 0 ? 1 : 0));
    for (size_t at = 0; at < edited_.size(); ++at) {
      const size_t producer = at - std::min<size_t>(at, edited_[at].producer_distance);
      const bool is_there = edited_[producer].size_bytes != 0;
      edited_[at].producer_distance = (is_there ? kept[at] - kept[producer] : 0) & 0xfff;
    }
    std::erase_if(edited_, [](const Step& step) { return step.size_bytes == 0; });
    return edited_;
  }

  void add(const Batch& batch) {
    place(batch.steps);
    step_times_.resize(batch.steps.size());
    size_t done = 0;
    if (variant_.prefetches) {
      for (const auto& [after, is_chained, address] : variant_.prefetches(batch)) {
        run(batch.steps, std::exchange(done, after + 1), after + 1);
        machine_.prefetch(address, is_chained);
      }
    }
    run(batch.steps, done, batch.steps.size());
    if (batch.weight == 0) return;
    const double ns_per_tick = to_ns(1) * batch.weight;
    for (size_t at = 0; at < step_times_.size(); ++at)
      use_ns_[batch.steps[at].use] += static_cast<double>(step_times_[at]) * ns_per_tick;
    if (variant_.observer) variant_.observer(batch, step_times_);
  }

  void place(std::span<const Step> steps) {
    addresses_.resize(steps.size() + kAhead);
    for (size_t at = 0; at < steps.size(); ++at) {
      if (variant_.heap && at + kAhead < steps.size())
        variant_.heap->load_ahead(steps[at + kAhead].block);
      addresses_[at] = address_of(steps[at]);
    }
    for (size_t at = 0; warms_ && at < steps.size(); ++at) {
      if (!steps[at].was_cached) continue;
      machine_.load_ahead(addresses_[at + kAhead]);
      machine_.warm(addresses_[at]);
    }
  }

  void run(std::span<const Step> steps, size_t first, size_t end) {
    for (size_t at = first; at < end; ++at) {
      machine_.load_ahead(addresses_[at + kAhead]);
      step_times_[at] = machine_.access(steps[at].at(addresses_[at], paces_[steps[at].use]));
    }
  }

  uint64_t address_of(const Step& step) const {
    const uint64_t start = variant_.heap ? variant_.heap->start_of(step.block) : 0;
    if (variant_.fields && moves_fields_[step.use] != 0)
      return variant_.fields->address_of(step, start);
    return start != 0 ? start + step.offset : step.address;
  }

  const Variant& variant_;
  /// Whether to fill the last cache with the lines that the parts between the slices left there.
  bool warms_;
  TimedMachine machine_;
  /// These three are by UseId.
  std::vector<Pace> paces_;
  std::vector<uint8_t> moves_fields_;
  std::vector<double> use_ns_;
  /// These three are for the current batch.
  std::vector<Step> edited_;
  std::vector<uint64_t> addresses_;
  std::vector<Picoseconds> step_times_;
};

}  // namespace

RecordingOptions for_replays(const ReferenceOptions& references, const HierarchyShape& machine,
                             const BurstBudget& budget) {
  return {.references = references,
          .keeps_values = true,
          .keeps_registers = true,
          .keeps_heap_history = true,
          .budget = budget,
          .excerpt_cache_bytes = as_typical_server(machine).levels.back().size_bytes()};
}

Replay::Replay(Recording& recording)
    : recording_(recording), sites_(recording.facts(), recording.namer()) {
  std::vector<Excerpt::Slice> slices = recording.excerpt().take();
  const bool has_gaps = recording.excerpt().share() < 1;
  StepMaker maker(heap(), sites_, uses_, [&](const Batch& batch) {
    steps_.append(batch.steps);
    batches_.push_back(batch);
  });
  for (Excerpt::Slice& slice : slices) {
    const size_t first_batch = batches_.size();
    const size_t first_step = steps_.size();
    size_t start = 0;
    for (const auto& [thread, end] : slice.stretches) {
      maker.add(thread, {&slice.references[start], end - start});
      start = end;
    }
    slice.references = {};
    if (!has_gaps) continue;
    // After a gap the caches are cold, so the first batch only warms them, and the others are
    // scaled up for it. The run's last slice can be too short for that.
    maker.flush();
    const size_t all = steps_.size() - first_step;
    const size_t first = batches_[first_batch].steps.size();
    const size_t warming = 2 * first <= all ? first : 0;
    for (Batch& batch : std::span(batches_).subspan(first_batch))
      batch.weight = slice.weight * ratio(all, all - warming);
    if (warming != 0) batches_[first_batch].weight = 0;
  }
  maker.flush();
  const Step* next = steps_.begin() + Step::kMaxProducerDistance;
  for (Batch& batch : batches_)
    batch.steps = {std::exchange(next, next + batch.steps.size()), batch.steps.size()};
}

std::optional<std::string> Replay::note_on_excerpt() const {
  if (const BurstSummary kept = recording_.bursts(); kept.bursts > 0) {
    return fmt::format(
        "the run is long, so only {} bursts were kept, which are spread over all of it and hold "
        "{:.2g}% of it; times are estimated from slices of those",
        kept.bursts, std::min(99.0, 100 * kept.share));
  }
  const double share = recording_.excerpt().share();
  if (share == 1) return {};
  return fmt::format(
      "times are estimated from slices spread over the run, which hold {:.2g}% of it", 100 * share);
}

void Replay::leave_out_header(SiteId site, uint64_t bytes) {
  if (bytes == 0) return;
  sites_[site].header_bytes = bytes;
  for (Step& step : steps_) {
    if (uses_.keys[step.use].site == site) step.offset -= std::min(step.offset, bytes);
  }
}

void Replay::read_whole_run(const char* activity, const StepReader& reader) {
  StepMaker maker(heap(), sites_, uses_, reader);
  StepFeed feed(maker);
  recording_.replay(feed, activity);
  feed.finish();
  maker.flush();
}

void Replay::scan_whole_run(const char* activity, const StepReader& reader) {
  UseTable known = uses_;
  read_whole_run(activity, reader);
  uses_ = std::move(known);
}

std::vector<Timing> Replay::time(const char* activity, const std::vector<Variant>& variants) const {
  recording_.progress().begin(activity, nullptr, variants.size() * batches_.size());
  std::vector<Timing> timings(variants.size());
  run_in_parallel(variants.size(), [&](size_t at) {
    timings[at] = VariantTimer(variants[at], uses(), recording_.excerpt())
                      .time(batches_, recording_.progress());
  });
  return timings;
}

}  // namespace refprof
