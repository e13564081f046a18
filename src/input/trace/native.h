// Writes and reads refprof's own trace format (docs/formats.md).
#pragma once

#include "base/chunk_file.h"
#include "input/trace/access_codec.h"

namespace refprof {

/// The payload of every chunk but the last, which is a TraceEnd.
struct TraceChunk {
  CodedAccesses accesses;
  /// For each event, the number of accesses since the event before it.
  std::vector<uint32_t> gaps;
  std::vector<Event> events;
  /// Readers that know no samples refuse an event of that kind. So in `events`, a sample is a
  /// switch to the thread that already runs, and these give the index of each such event and its
  /// sample.
  std::vector<uint32_t> sample_indices;
  std::vector<Sample> samples;
};

/// Writes all that it receives as a native trace.
class TraceWriter final : public EventSink {
 public:
  explicit TraceWriter(File& file) : chunks_(file, kTraceFormat) {}

  void on_accesses(std::span<const Access> accesses) override;
  void on_event(const Event& event) override;
  /// Writes the end mark. Without it the trace reads as cut short.
  void finish(const TraceEnd& end);

 private:
  void write_chunk();

  ChunkWriter chunks_;
  AccessCodec codec_;
  TraceChunk chunk_;
  std::vector<Access> accesses_;
  size_t accesses_before_event_ = 0;
  ThreadSwitch thread_;
};

/// A trace that was cut short gives its whole chunks and a truncated end; a damaged one fails.
TraceEnd read_native_trace(Input& input, EventSink& sink);
/// Returns how the run ended, without decoding the accesses.
TraceEnd read_trace_end(Input& input);

}  // namespace refprof
