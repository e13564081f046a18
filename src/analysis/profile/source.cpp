#include "analysis/profile/source.h"

#include <numeric>
#include <optional>

#include "base/error.h"
#include "input/trace/native.h"

namespace refprof {

namespace {

/// Hands a trace to the resolver and to the copy, and counts it against the source's limit.
class Fanout final : public EventSink {
 public:
  Fanout(Resolver& resolver, const Source& source, const RunFacts& facts, Progress& progress)
      : resolver_(resolver),
        source_(source),
        facts_(facts),
        needs_all_(source.copy != nullptr && !source.copies_window_only),
        progress_(progress) {
    if (source.copy != nullptr) writer_.emplace(*source.copy);
  }

  void on_accesses(std::span<const Access> accesses) override {
    resolver_.on_accesses(accesses);
    if (writer_) writer_->on_accesses(accesses);
    progress_.done.store(accesses_ += accesses.size(), std::memory_order_relaxed);
  }
  void on_event(const Event& event) override {
    if (const auto* block = std::get_if<Allocation>(&event)) count(*block);
    resolver_.on_event(event);
    if (writer_) writer_->on_event(event);
  }
  bool needs_values() const override { return writer_ || resolver_.needs_values(); }
  bool satisfied() const override { return !needs_all_ && resolver_.satisfied(); }

  void finish(const TraceEnd& end) {
    resolver_.flush();
    if (writer_) writer_->finish(end);
  }

 private:
  void count(const Allocation& block) {
    const AllocationLimit& limits = source_.allocation_limit;
    const uint64_t limit = block.hints.empty() ? limits.plain : limits.with_registers;
    if (resolver_.satisfied() || ++allocations_ <= limit) return;
    const std::vector<uint64_t>& references = facts_.thread_references;
    const uint64_t so_far = std::reduce(references.begin(), references.end());
    throw RunTooLarge(fmt::format(
        "{} makes more than {} allocations, the most that can be replayed{}; use a smaller input{}",
        source_.name(), limit, source_.is_live() ? ", so it was stopped" : "",
        so_far > 0 ? fmt::format(", or --limit {} for the part before this", so_far) : ""));
  }

  Resolver& resolver_;
  const Source& source_;
  const RunFacts& facts_;
  bool needs_all_;
  std::optional<TraceWriter> writer_;
  Progress& progress_;
  uint64_t accesses_ = 0;
  uint64_t allocations_ = 0;
};

}  // namespace

Source Rereader::first() {
  std::error_code ignored;
  if (!source_.is_live() && source_.trace != "-" && !is_other(source_.trace, ignored)) {
    return source_;
  }
  Source copied = source_;
  copied.copy = &spool_.emplace(File::scratch());
  copied.copies_window_only = true;
  return copied;
}

Source Rereader::next() { return spool_ ? Source{.spool = &*spool_} : source_; }

TraceEnd read_references(const Source& source, const ReferenceOptions& options, RunFacts& facts,
                         ReferenceSink& sink, Progress& progress) {
  Resolver resolver(options, facts, sink);
  Fanout fanout(resolver, source, facts, progress);
  const char* usual = source.is_live() ? "recording" : "reading";
  progress.begin(source.activity != nullptr ? source.activity : usual, "accesses");
  TraceEnd end;
  if (source.image != nullptr) {
    end = source.image->play(fanout);
  } else if (source.is_live()) {
    end = record_program(source.record_options(options), fanout);
  } else if (source.spool != nullptr) {
    source.spool->rewind();
    end = read_native_trace(*source.spool, fanout);
  } else {
    end = read_any_trace(source.trace, source.format, fanout);
  }
  if (source.stamp_sources) end.sources = source.stamp_sources();
  fanout.finish(end);
  return end;
}

}  // namespace refprof
