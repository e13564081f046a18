#pragma once

#include <filesystem>

#include "input/trace/event.h"

namespace refprof {

/// Reads the file of each thread, in `folder` or its trace/, merged by their time stamps. If that
/// has a folder for each window instead, it reads those in order.
TraceEnd read_drmemtrace_folder(const std::filesystem::path& folder, EventSink& sink);

}  // namespace refprof
