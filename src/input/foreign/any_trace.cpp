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

  TraceEnd play(const TraceDetail& /*detail*/, EventSink& sink) override {
    std::error_code ignored;
    if (path_ == "-" || !is_directory(path_, ignored)) {
      File file = File::open(path_);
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
};

}  // namespace

std::string_view name_of(TraceFormat format) {
  return kFormatNames.at(static_cast<size_t>(format));
}

std::vector<TraceFormat> all_trace_formats() {
  std::vector<TraceFormat> formats(kFormatNames.size());
  for (size_t at = 0; at < formats.size(); ++at) formats[at] = static_cast<TraceFormat>(at);
  return formats;
}

std::shared_ptr<Source> stored_trace(const std::filesystem::path& path, TraceFormat format) {
  return std::make_shared<StoredTrace>(path, format);
}

}  // namespace refprof
