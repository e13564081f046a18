#pragma once

#include <memory>

#include "base/file.h"
#include "input/trace/event.h"

namespace refprof {

/// Writes all that it receives as a native trace.
class TraceWriter final : public EventSink {
 public:
  explicit TraceWriter(File& file);
  ~TraceWriter() override;

  void on_accesses(std::span<const Access> accesses) override;
  void on_event(const Event& event) override;
  /// Writes the end mark. Without it the trace reads as cut short.
  void finish(const TraceEnd& end);

 private:
  struct State;
  void write_chunk();
  std::unique_ptr<State> state_;
};

/// A trace that was cut short gives its whole chunks and a truncated end; a damaged one fails.
TraceEnd read_native_trace(Input& input, EventSink& sink);
/// The same for one who wants to know only how the run ended.
TraceEnd read_trace_end(Input& input);

}  // namespace refprof
