// Records all of a program's run and drops it, to time the recorder without any analysis.
// usage: recorder_alone PROGRAM [ARGUMENT...]
#include <cstdio>

#include "input/record/record.h"

int main(int count, char** arguments) try {
  using namespace refprof;
  struct Counter final : EventSink {
    void on_accesses(std::span<const Access> some) override { accesses += some.size(); }
    void on_event(const Event& /*event*/) override { ++events; }
    uint64_t accesses = 0;
    uint64_t events = 0;
  } sink;
  const TraceEnd end = record_program(
      {.command = {{arguments + 1, arguments + count}}, .recorder = Recorder::native}, sink);
  fmt::print(stderr, "{} accesses, {} events\n", sink.accesses, sink.events);
  for (const std::string& warning : end.warnings) fmt::print(stderr, "{}\n", warning);
  return end.status.signal != 0 ? 128 + end.status.signal : end.status.code;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
