// One run of a program, as every analysis sees it: a source, the facts and names that reading it
// gives, and the means to go over it again.
#pragma once

#include <memory>

#include "base/file.h"
#include "base/progress.h"
#include "input/trace/source.h"
#include "program/objects/excerpt.h"
#include "program/objects/namer.h"

namespace refprof {

struct RecordingOptions {
  ReferenceOptions references;
  /// See TraceDetail.
  bool keeps_values = false;
  bool keeps_registers = false;
  /// See RunFacts::heap. A long run of a program is then cut down to bursts, unless it has a
  /// window.
  bool keeps_heap_history = false;
  BurstBudget budget;
  /// The size of the last cache to keep an Excerpt for; 0 keeps none. `read` then needs a sink that
  /// takes only elements.
  uint64_t excerpt_cache_bytes = 0;
  /// More passes will follow, so a source that cannot repeat is copied to a temporary file.
  bool is_replayed = false;
  /// If set, it receives the whole trace in the native format, whatever the window.
  File* copy = nullptr;
};

/// Call `read` once, and then `replay` or `again` as often as needed.
class Recording {
 public:
  Recording(std::shared_ptr<Source> source, const RecordingOptions& options, Progress& progress)
      : source_(std::move(source)), options_(options), progress_(progress) {}
  Recording(const Recording&) = delete;

  /// The first pass. The facts grow as it goes, and always explain the references given so far.
  void read(ReferenceSink& sink, const char* activity = "reading");
  /// If the run had too many allocations for a heap history, this cuts it down to bursts and
  /// returns true. The recording is then unread again.
  bool start_over_in_bursts();
  bool can_replay() const { return source_->can_repeat(); }
  /// A further pass, with the same references and ids. `activity` is for the progress line.
  void replay(ReferenceSink& sink, const char* activity) const;
  /// A new, unread Recording of the same run: for other options, or to watch the facts grow.
  std::unique_ptr<Recording> again(const ReferenceOptions& references) const;

  std::string name() const { return source_->name(); }
  const ReferenceOptions& references() const { return options_.references; }
  const RunFacts& facts() const { return facts_; }
  RunFacts& facts() { return facts_; }
  Namer& namer() { return *namer_; }
  Excerpt& excerpt() { return excerpt_; }
  BurstSummary bursts() const { return bursts_ ? bursts_->summary() : BurstSummary(); }
  const TraceEnd& end() const { return end_; }
  Progress& progress() const { return progress_; }

 private:
  void cut_into_bursts(AccessWindow window);
  void count_omitted_blocks();

  std::shared_ptr<Source> source_;
  /// If it is set, it is also the source.
  std::shared_ptr<KeptBursts> bursts_;
  std::filesystem::file_time_type last_change_ = source_->last_change();
  RecordingOptions options_;
  Progress& progress_;
  RunFacts facts_;
  std::optional<Namer> namer_{facts_};
  Excerpt excerpt_{options_.excerpt_cache_bytes};
  TraceEnd end_;
  bool is_read_ = false;
};

}  // namespace refprof
