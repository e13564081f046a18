// Turns the records of DynamoRIO's drmemtrace into a trace.
#pragma once

#include <absl/container/node_hash_map.h>

#include <optional>

#include "input/foreign/drmemtrace_entry.h"
#include "input/foreign/drmemtrace_heap.h"
#include "input/foreign/record_reader.h"

namespace refprof {

struct DrmemtraceThread {
  uint32_t number = 0;
  uint64_t pc = 0;
  uint64_t next_pc = 0;
  /// The type of the latest instruction's record.
  uint16_t instruction_type = 0;
  uint64_t accesses_of_instruction = 0;
  /// How many system calls, context switches and interrupts it is in.
  uint64_t kernel_depth = 0;
  std::optional<uint64_t> window;
  bool is_past_warm_up = false;
  /// How many gaps the run had at its latest access.
  std::optional<uint64_t> gaps_at_access;
  HeapCalls heap_calls;
};

/// What the files of one trace share.
struct DrmemtraceRun {
  /// No stream of any thread runs across this point.
  void add_gap() {
    ++gaps;
    trace.add(Gap());
  }
  /// Warns of what was left out, after the last file. `name` is that of the file or folder.
  void add_warnings(const std::string& name) const;

  TraceBuilder& trace;
  HeapFunctions heap_functions;
  /// The threads that have not ended, by the system's id.
  absl::node_hash_map<uint64_t, DrmemtraceThread> threads;
  absl::flat_hash_map<uint64_t, uint64_t> process_of_thread;
  /// Where each window has files of its own, a thread seems to exit at the end of each.
  bool threads_return = false;
  uint64_t gaps = 0;

  // What the warnings are about.
  uint64_t kernel_accesses = 0;
  uint64_t warm_up_accesses = 0;
  bool lacks_data = false;
  bool lacks_pcs = false;
  bool lacks_function_list = false;
};

/// Reads one file of DynamoRIO's drmemtrace.
class DrmemtraceReader {
 public:
  explicit DrmemtraceReader(UnpackedInput& input);

  /// Stops at the first time stamp after `time`, and returns it; nothing at the end.
  std::optional<uint64_t> play_until(uint64_t time, DrmemtraceRun& run);
  /// Returns the time stamp in the header, or 0. The reader cannot play afterwards.
  uint64_t first_time();

 private:
  using Entry = DrmemtraceEntry;

  void play(const Entry& entry, DrmemtraceRun& run);
  void play_access(const Entry& entry, DrmemtraceRun& run);
  void play_marker(const Entry& entry, DrmemtraceRun& run);
  void play_function_marker(const Entry& entry, DrmemtraceRun& run);
  void enter_window(uint64_t window, DrmemtraceRun& run);
  void end_warm_up(DrmemtraceRun& run);
  void end_thread(DrmemtraceRun& run);
  /// The bits of the file's type that hold for the thread at present.
  uint64_t file_type_for(const DrmemtraceThread& current) const {
    return current.is_past_warm_up || is_core_past_warm_up_ ? 0 : file_type_;
  }
  void play_bundle(const Entry& entry, DrmemtraceRun& run);
  DrmemtraceThread& thread(DrmemtraceRun& run) {
    return thread_ != nullptr ? *thread_ : find_thread(run);
  }
  DrmemtraceThread& find_thread(DrmemtraceRun& run);

  RecordReader records_;
  uint64_t thread_id_ = 0;
  /// Null when it has to be looked up.
  DrmemtraceThread* thread_ = nullptr;
  uint64_t file_type_ = 0;
  bool is_core_past_warm_up_ = false;
  bool has_footer_ = false;
};

/// Reads the file of each thread, in `folder` or its trace/, merged by their time stamps. If that
/// has a folder for each window instead, it reads those in order.
TraceEnd read_drmemtrace_folder(const std::filesystem::path& folder, EventSink& sink);

}  // namespace refprof
