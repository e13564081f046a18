// Plays a source through the resolver, and keeps the copies that later passes or the user need.
#include "program/objects/recording.h"

#include <numeric>
#include <optional>

#include "base/error.h"
#include "input/trace/native.h"
#include "program/objects/changed_files.h"

namespace refprof {

namespace {

/// Stands in for a source that could be played only once.
class TemporaryTrace final : public Source {
 public:
  explicit TemporaryTrace(std::string name) : name_(std::move(name)) {}

  std::string name() const override { return name_; }
  bool is_live() const override { return false; }
  bool can_repeat() const override { return true; }
  TraceEnd play(const TraceDetail& /*detail*/, EventSink& sink) override {
    file_.rewind();
    return read_native_trace(file_, sink);
  }
  File& file() { return file_; }

 private:
  std::string name_;
  File file_ = File::scratch();
};

/// Gives the excerpt all references and pointers, and the sink only the elements that it asks for.
class ExcerptTap final : public ReferenceSink {
 public:
  ExcerptTap(Excerpt& excerpt, ReferenceSink& sink) : excerpt_(excerpt), sink_(sink) {}

  bool follows_pointers() const override { return true; }
  void on_references(uint32_t thread, std::span<const Reference> references) override {
    excerpt_.add(thread, references);
    elements_.resize(references.size());
    size_t count = 0;
    uint64_t stores = 0;
    for (const Reference& reference : references) {
      elements_[count] = reference.element;
      count += reference.is_pointer ? 0 : 1;
      stores += reference.is_store ? 1 : 0;
    }
    if (count > 0) sink_.on_elements(thread, std::span(elements_).first(count), stores);
  }
  void on_checkpoint(const AddressSpace& space) override { sink_.on_checkpoint(space); }
  void on_gap() override { sink_.on_gap(); }

 private:
  Excerpt& excerpt_;
  ReferenceSink& sink_;
  std::vector<Element> elements_;
};

/// Hands a trace to the resolver and to a copy, and counts it against the limit on allocations.
class Pass final : public EventSink {
 public:
  Pass(Source& source, const RecordingOptions& options, RunFacts& facts, ReferenceSink& sink,
       Progress& progress)
      : source_(source),
        options_(options),
        facts_(facts),
        resolver_(options.references, facts, sink),
        progress_(progress) {}

  TraceEnd play(const char* activity, TraceWriter* copy) {
    copy_ = copy;
    progress_.begin(activity, "accesses");
    TraceEnd end = source_.play(
        {options_.references.keep_stack, options_.keeps_values, options_.keeps_registers}, *this);
    resolver_.flush();
    return end;
  }

  void on_accesses(std::span<const Access> accesses) override {
    resolver_.on_accesses(accesses);
    if (copy_ != nullptr) copy_->on_accesses(accesses);
    progress_.done.store(accesses_ += accesses.size(), std::memory_order_relaxed);
  }
  void on_event(const Event& event) override {
    const auto* block = std::get_if<Allocation>(&event);
    if (block != nullptr) count(*block);
    if (std::holds_alternative<RunStart>(event) && allows_pauses() && source_.can_pause()) {
      resolver_.stop_sampling();
    }
    resolver_.on_event(event);
    if (copy_ == nullptr) return;
    if (block == nullptr || options_.copy != nullptr) return copy_->on_event(event);
    // Later passes need no registers, which would be most of a temporary copy's events.
    Allocation plain = *block;
    plain.hints = {};
    copy_->on_event(plain);
  }
  bool needs_values() const override { return copy_ != nullptr || resolver_.needs_values(); }
  bool satisfied() const override { return options_.copy == nullptr && resolver_.satisfied(); }
  BurstPlan bursts() const override {
    const ReferenceOptions& references = options_.references;
    return allows_pauses() ? BurstPlan{references.sample_percent, references.burst} : BurstPlan();
  }

 private:
  /// A copy holds the whole run, and `skip` counts every reference.
  bool allows_pauses() const { return copy_ == nullptr && options_.references.skip == 0; }

  void count(const Allocation& block) {
    const AllocationLimit& limits = options_.allocation_limit;
    const uint64_t limit = block.hints.empty() ? limits.plain : limits.with_registers;
    if (resolver_.satisfied() || ++allocations_ <= limit) return;
    const std::vector<uint64_t>& references = facts_.thread_references;
    const uint64_t so_far = std::reduce(references.begin(), references.end());
    throw RunTooLarge(fmt::format(
        "{} makes more than {} allocations, the most that can be replayed{}; use a smaller input{}",
        source_.name(), limit, source_.is_live() ? ", so it was stopped" : "",
        so_far > 0 ? fmt::format(", or --limit {} for the part before this", so_far) : ""));
  }

  Source& source_;
  const RecordingOptions& options_;
  const RunFacts& facts_;
  Resolver resolver_;
  Progress& progress_;
  TraceWriter* copy_ = nullptr;
  uint64_t accesses_ = 0;
  uint64_t allocations_ = 0;
};

}  // namespace

void Recording::read(ReferenceSink& sink, const char* activity) {
  REFPROF_ASSERT(!is_read_ && (options_.copy == nullptr || !options_.is_replayed));
  if (options_.keeps_heap_history) facts_.heap.emplace();
  std::shared_ptr<TemporaryTrace> temporary;
  std::optional<TraceWriter> copy;
  if (options_.copy != nullptr) copy.emplace(*options_.copy);
  if (options_.is_replayed && !source_->can_repeat()) {
    temporary = std::make_shared<TemporaryTrace>(name());
    copy.emplace(temporary->file());
  }
  const bool keeps_excerpt = options_.excerpt_cache_bytes != 0;
  REFPROF_ASSERT(!keeps_excerpt || sink.needs_only_elements());
  ExcerptTap tap(excerpt_, sink);
  end_ = Pass(*source_, options_, facts_, keeps_excerpt ? tap : sink, progress_)
             .play(source_->is_live() ? "recording" : activity, copy ? &*copy : nullptr);
  if (options_.copy != nullptr) {
    namer_.name_code();
    end_.sources = stamp_sources(namer_.catalog());
  }
  if (copy) copy->finish(end_);
  if (temporary) {
    source_ = temporary;
    last_change_ = {};
  }
  is_read_ = true;
}

void Recording::replay(ReferenceSink& sink, const char* activity) const {
  again(references())->read(sink, activity);
}

std::unique_ptr<Recording> Recording::again(const ReferenceOptions& references) const {
  REFPROF_ASSERT(is_read_ && source_->can_repeat());
  if (source_->last_change() != last_change_)
    fail("{}: it has changed since it was first read; wait until it is complete", name());
  return std::make_unique<Recording>(source_, RecordingOptions{references}, progress_);
}

}  // namespace refprof
