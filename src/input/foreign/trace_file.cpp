#include "input/foreign/trace_file.h"

#include "base/error.h"
#include "input/foreign/drmemtrace.h"
#include "input/foreign/readers.h"
#include "input/foreign/recognition.h"
#include "input/trace/native.h"

namespace refprof {

namespace {

void read_foreign(TraceFormat format, UnpackedInput& input, const std::filesystem::path& folder,
                  TraceBuilder& trace) {
  switch (format) {
    case TraceFormat::lackey:
      return read_lackey(input, trace);
    case TraceFormat::pin:
      return read_pinatrace(input, trace);
    case TraceFormat::champsim:
      return read_champsim(input, kChampSimLayout, trace);
    case TraceFormat::champsim_cloudsuite:
      return read_champsim(input, kCloudSuiteLayout, trace);
    case TraceFormat::dinero:
      return read_dinero(input, trace);
    case TraceFormat::csv:
      return read_csv_trace(input, trace);
    default:
      DrmemtraceRun run(trace, folder.empty() ? HeapFunctions() : find_heap_functions(folder));
      DrmemtraceReader(input).play_until(UINT64_MAX, run);
      run.add_warnings(input.name());
  }
}

}  // namespace

TraceEnd read_trace_file(Input& file, TraceFormat format, EventSink& sink,
                         const std::filesystem::path& folder) {
  UnpackedInput input(file);
  format = choose_format(input, format);
  if (format == TraceFormat::native) {
    TraceEnd end = read_native_trace(input, sink);
    if (input.is_cut() && !end.truncated) {
      end.warnings.push_back(input.name() + ": the file is cut short, but after the trace's end");
    }
    return end;
  }
  TraceBuilder trace(sink);
  read_foreign(format, input, folder, trace);
  return trace.finish(input.name(), name_of(format));
}

}  // namespace refprof
