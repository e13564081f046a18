// Opens a file or folder, and hands it to the reader of its format.
#include "input/foreign/any_trace.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "base/lists.h"
#include "input/foreign/drmemtrace.h"
#include "input/foreign/formats.h"
#include "input/trace/native.h"
#include "input/trace/play_progress.h"

namespace refprof {
namespace {

const FormatRow& row_of(TraceFormat format) {
  const auto* row = std::ranges::find(kFormats, format, &FormatRow::format);
  REFPROF_ASSERT(row != kFormats.end());
  return *row;
}

class StoredTrace final : public Source {
 public:
  StoredTrace(std::filesystem::path path, TraceFormat format)
      : path_(std::move(path)), format_(format) {}

  std::string name() const override { return path_; }
  bool is_live() const override { return false; }
  bool can_repeat() const override {
    std::error_code ignored;
    return path_ != "-" && !is_other(path_, ignored);
  }
  std::filesystem::file_time_type last_change() const override {
    std::error_code ignored;
    return last_write_time(path_, ignored);
  }
  std::optional<double> share_done() const override {
    return playing_ != nullptr ? share_read(*playing_) : std::nullopt;
  }

  TraceEnd play(const TraceDetail& /*detail*/, EventSink& sink) override {
    std::error_code ignored;
    if (path_ == "-" || !is_directory(path_, ignored)) {
      File file = File::open(path_);
      playing_ = &file;
      const absl::Cleanup forget = [] { playing_ = nullptr; };
      const bool has_neighbours = path_ != "-" && is_regular_file(path_, ignored);
      return read_trace_file(file, format_, sink,
                             has_neighbours ? absolute(path_).parent_path() : "");
    }
    if (format_ != TraceFormat::automatic && format_ != TraceFormat::drmemtrace) {
      fail("{}: this is a folder, and a {} trace is one file; name that file", name(),
           name_of(format_));
    }
    return read_drmemtrace_folder(path_, sink);
  }

 private:
  std::filesystem::path path_;
  TraceFormat format_;
  /// It is the thread's own, because several threads may play one trace at once.
  static inline thread_local const File* playing_ = nullptr;
};

}  // namespace

std::string_view name_of(TraceFormat format) { return row_of(format).name; }

std::vector<TraceFormat> all_trace_formats() { return mapped(kFormats, &FormatRow::format); }

std::shared_ptr<Source> stored_trace(const std::filesystem::path& path, TraceFormat format) {
  return std::make_shared<StoredTrace>(path, format);
}

TraceEnd read_trace_file(Input& file, TraceFormat format, EventSink& sink,
                         const std::filesystem::path& folder) {
  UnpackedInput input(file, folder);
  format = choose_format(input, format);
  if (format == TraceFormat::native) {
    TraceEnd end = read_native_trace(input, sink);
    if (input.is_cut() && !end.truncated) {
      end.warnings.push_back(input.name() + ": the file is cut short, but after the trace's end");
    }
    return end;
  }
  REFPROF_ASSERT(row_of(format).read != nullptr);
  TraceBuilder trace(sink);
  row_of(format).read(input, trace);
  return trace.finish(input.name(), name_of(format));
}

}  // namespace refprof
