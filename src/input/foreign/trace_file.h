#pragma once

#include "base/file.h"
#include "input/foreign/any_trace.h"

namespace refprof {

/// Unpacks and reads one file of any format. Its companions are looked for in `folder`, if given.
TraceEnd read_trace_file(Input& file, TraceFormat format, EventSink& sink,
                         const std::filesystem::path& folder = {});

}  // namespace refprof
