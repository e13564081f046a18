// Plays a source through the resolver, and keeps the copies that later passes or the user need.
#include "program/objects/recording.h"

#include <numeric>
#include <optional>

#include "base/error.h"
#include "base/ids.h"
#include "input/trace/native.h"
#include "input/trace/play_progress.h"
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
  std::optional<double> share_done() const override { return share_read(file_); }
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

TraceDetail detail_for(const RecordingOptions& options) {
  return {options.references.keep_stack, options.keeps_values, options.keeps_registers,
          options.keeps_heap_history};
}

/// Hands a trace to the resolver and to a copy, and gives up a heap history that grows too large.
class Pass final : public EventSink {
 public:
  Pass(const Source& source, const RecordingOptions& options, RunFacts& facts, ReferenceSink& sink,
       TraceWriter* copy, PlayProgress progress)
      : source_(source),
        options_(options),
        facts_(facts),
        resolver_(options.references, facts, sink),
        copy_(copy),
        progress_(progress) {}

  void flush() { resolver_.flush(); }

  void on_accesses(std::span<const Access> accesses) override {
    resolver_.on_accesses(accesses);
    if (copy_ != nullptr) copy_->on_accesses(accesses);
    progress_.on_accesses(accesses.size(), share_of_window());
  }
  void on_event(const Event& event) override {
    progress_.on_event(event);
    if (std::holds_alternative<RunStart>(event) && allows_pauses() && source_.can_pause()) {
      resolver_.stop_sampling();
    }
    resolver_.on_event(event);
    if (copy_ != nullptr) copy_->on_event(event);
    if (facts_.heap && facts_.heap->blocks.size() > options_.budget.uncut_blocks) {
      facts_.heap.reset();
    }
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

  std::optional<double> share_of_window() const {
    if (options_.references.limit == UINT64_MAX || options_.copy != nullptr) return {};
    return 1 - resolver_.window_left() / window_;
  }

  const Source& source_;
  const RecordingOptions& options_;
  RunFacts& facts_;
  Resolver resolver_;
  double window_ = resolver_.window_left();
  TraceWriter* copy_;
  PlayProgress progress_;
};

}  // namespace

void Recording::read(ReferenceSink& sink, const char* activity) {
  REFPROF_ASSERT(!is_read_ && (options_.copy == nullptr || !options_.is_replayed));
  if (options_.keeps_heap_history) {
    const ReferenceOptions& window = options_.references;
    if (source_->is_live() && window.skip == 0 && window.limit == UINT64_MAX) cut_into_bursts({});
    facts_.heap.emplace();
  }
  std::shared_ptr<TemporaryTrace> temporary;
  std::optional<TraceWriter> copy;
  if (options_.copy != nullptr) copy.emplace(*options_.copy);
  if ((options_.is_replayed || options_.keeps_heap_history) && !source_->can_repeat()) {
    temporary = std::make_shared<TemporaryTrace>(name());
    copy.emplace(temporary->file());
  }
  const bool keeps_excerpt = options_.excerpt_cache_bytes != 0;
  REFPROF_ASSERT(!keeps_excerpt || sink.needs_only_elements());
  ExcerptTap tap(excerpt_, sink);
  Pass pass(*source_, options_, facts_, keeps_excerpt ? tap : sink, copy ? &*copy : nullptr,
            {*source_, progress_, source_->is_live() ? "recording" : activity});
  const auto weigh = [&](double weight) {
    pass.flush();
    excerpt_.set_weight(weight);
  };
  end_ = bursts_ ? bursts_->play(detail_for(options_), pass, weigh)
                 : source_->play(detail_for(options_), pass);
  pass.flush();
  if (bursts_) count_omitted_blocks();
  if (options_.copy != nullptr) {
    namer_->name_code();
    end_.sources = stamp_sources(namer_->catalog());
  }
  if (copy) copy->finish(end_);
  if (temporary) {
    source_ = temporary;
    last_change_ = {};
  }
  is_read_ = true;
}

void Recording::cut_into_bursts(AccessWindow window) {
  source_ = bursts_ = std::make_shared<KeptBursts>(*source_, detail_for(options_), options_.budget,
                                                   window, progress_);
  last_change_ = {};
  options_.references.skip = 0;
  options_.references.limit = options_.budget.uncut_blocks = UINT64_MAX;
}

void Recording::count_omitted_blocks() {
  facts_.allocations = bursts_->summary().allocations;
  for (const ContextId context : ids_below<ContextId>(bursts_->omitted().size())) {
    const auto [allocations, bytes] = bursts_->omitted()[context];
    facts_.objects.count_unnamed(context, allocations, bytes);
  }
}

bool Recording::start_over_in_bursts() {
  REFPROF_ASSERT(is_read_ && options_.keeps_heap_history);
  if (facts_.heap) return false;
  AccessWindow window = facts_.window;
  const uint64_t references =
      std::reduce(facts_.thread_references.begin(), facts_.thread_references.end());
  if (references < options_.references.limit) window.end = UINT64_MAX;
  namer_.emplace(facts_);
  facts_ = {};
  excerpt_ = Excerpt(options_.excerpt_cache_bytes);
  is_read_ = false;
  cut_into_bursts(window);
  return true;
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
