#include "input/foreign/any_trace.h"

#include <array>

#include "base/error.h"
#include "input/foreign/drmemtrace_folder.h"
#include "input/foreign/trace_file.h"

namespace refprof {

namespace {

constexpr std::array<std::string_view, 9> kFormatNames{
    "auto",   "native", "lackey", "pin", "drmemtrace", "champsim", "champsim-cloudsuite",
    "dinero", "csv"};

}  // namespace

std::string_view name_of(TraceFormat format) {
  return kFormatNames.at(static_cast<size_t>(format));
}

std::vector<TraceFormat> all_trace_formats() {
  std::vector<TraceFormat> formats(kFormatNames.size());
  for (size_t at = 0; at < formats.size(); ++at) formats[at] = static_cast<TraceFormat>(at);
  return formats;
}

TraceEnd read_any_trace(const std::filesystem::path& path, TraceFormat format, EventSink& sink) {
  std::error_code ignored;
  if (path == "-" || !is_directory(path, ignored)) {
    File file = File::open(path);
    const bool has_neighbours = path != "-" && is_regular_file(path, ignored);
    return read_trace_file(file, format, sink, has_neighbours ? absolute(path).parent_path() : "");
  }
  if (format != TraceFormat::automatic && format != TraceFormat::drmemtrace) {
    fail("{}: this is a folder, and a {} trace is one file; name that file", path.string(),
         name_of(format));
  }
  return read_drmemtrace_folder(path, sink);
}

}  // namespace refprof
