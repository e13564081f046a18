// Finds the files of a drmemtrace's threads and windows, and merges them by time.
#include <algorithm>
#include <queue>

#include "input/foreign/drmemtrace.h"

namespace refprof {

namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxThreadFiles = 1 << 16;

/// Returns the files named *SUFFIX or *SUFFIX.*, sorted. `suffix` starts with a dot.
std::vector<fs::path> files_of_kind(const fs::path& folder, const std::string& suffix) {
  std::vector<fs::path> files;
  std::error_code error;
  if (!is_directory(folder, error)) return files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const fs::path name = entry.path().filename();
    std::error_code ignored;
    if ((name.extension() == suffix || name.stem().extension() == suffix) &&
        !name.native().starts_with('.') && entry.is_regular_file(ignored)) {
      files.push_back(entry.path());
    }
    if (files.size() > kMaxThreadFiles) {
      fail("{}: it has more than {} trace files, which is the limit", folder.string(),
           kMaxThreadFiles);
    }
  }
  if (error) fail("{}: cannot read: {}", folder.string(), error.message());
  std::ranges::sort(files);
  return files;
}

/// Returns the window folders that have files with that suffix, in the order of their numbers.
std::vector<fs::path> window_folders(const fs::path& folder, const std::string& suffix) {
  std::vector<fs::path> windows;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (is_window_folder(entry.path()) && !files_of_kind(entry.path(), suffix).empty()) {
      windows.push_back(entry.path());
    }
  }
  std::ranges::sort(windows, {},
                    [](const fs::path& it) { return std::pair(it.native().size(), it); });
  return windows;
}

/// The folders with the threads' files: one, or one for each window.
std::vector<fs::path> find_thread_folders(const fs::path& folder) {
  for (const fs::path& place : {folder / "trace", folder}) {
    if (!files_of_kind(place, ".trace").empty()) return {place};
    if (auto windows = window_folders(place, ".trace"); !windows.empty()) return windows;
  }
  for (const fs::path& place : {folder / "raw", folder}) {
    if (files_of_kind(place, ".raw").empty() && window_folders(place, ".raw").empty()) continue;
    fail(
        "{}: this drmemtrace is still raw; convert it with `drrun -t drmemtrace -indir FOLDER`, "
        "which adds trace/ beside raw/",
        folder.string());
  }
  fail(
      "{}: this is a folder, and has no *.trace files of drmemtrace in it, in trace/ or in their "
      "window.* folders; for any other format, name the file",
      folder.string());
}

/// DynamoRIO converts only the first window unless it is told otherwise.
void warn_of_raw_windows(const fs::path& folder, const std::vector<fs::path>& windows,
                         TraceBuilder& trace) {
  std::vector<fs::path> raw = window_folders(windows.front().parent_path() / "../raw", ".raw");
  std::erase_if(raw, [&](const fs::path& it) {
    return std::ranges::count(windows, it.filename(), &fs::path::filename) > 0;
  });
  if (raw.empty()) return;
  trace.warn(
      fmt::format("{}: left out the windows that are still raw ({} of {}); convert each, as with "
                  "`drrun -t drmemtrace -indir {}`",
                  folder.string(), raw.size(), raw.size() + windows.size(),
                  raw.front().lexically_normal().string()));
}

struct ThreadFile {
  explicit ThreadFile(const fs::path& path) : file(File::open(path)) {}

  File file;
  UnpackedInput input{file};
  DrmemtraceReader reader{input};
};

void play_threads(const fs::path& folder, DrmemtraceRun& run) {
  const std::vector<fs::path> paths = files_of_kind(folder, ".trace");
  // A time and a file, earliest first.
  using Turn = std::pair<uint64_t, size_t>;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  for (size_t at = 0; at < paths.size(); ++at) {
    File file = File::open(paths[at]);
    UnpackedInput input(file);
    if (input.start().starts_with("REFPROF")) {
      fail("{}: only a drmemtrace is a folder; name one file, such as {}", folder.string(),
           file.name());
    }
    turns.emplace(DrmemtraceReader(input).first_time(), at);
  }

  // A file is open only while its thread lives.
  std::vector<std::unique_ptr<ThreadFile>> files(paths.size());
  while (!turns.empty() && !run.trace.satisfied()) {
    const size_t at = turns.top().second;
    turns.pop();
    if (!files[at]) files[at] = std::make_unique<ThreadFile>(paths[at]);
    const uint64_t until = turns.empty() ? UINT64_MAX : turns.top().first;
    if (const std::optional<uint64_t> time = files[at]->reader.play_until(until, run)) {
      turns.emplace(*time, at);
    } else {
      files[at].reset();
    }
  }
}

}  // namespace

TraceEnd read_drmemtrace_folder(const fs::path& folder, EventSink& sink) {
  const std::vector<fs::path> parts = find_thread_folders(folder);
  REFPROF_ASSERT(!parts.empty());
  TraceBuilder trace(sink);
  DrmemtraceRun run{trace, find_heap_functions(parts.front())};
  run.threads_return = parts.size() > 1;
  for (const fs::path& part : parts) {
    if (trace.satisfied()) break;
    if (part != parts.front()) run.add_gap();
    play_threads(part, run);
  }
  run.add_warnings(folder.string());
  // If the user named a single window, the others are not missing.
  if (parts.front() != folder && is_window_folder(parts.front())) {
    warn_of_raw_windows(folder, parts, trace);
  }
  return trace.finish(folder.string(), "drmemtrace");
}

}  // namespace refprof
