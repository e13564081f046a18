#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "base/file.h"
#include "base/progress.h"
#include "input/foreign/any_trace.h"
#include "input/record/record.h"
#include "program/objects/resolver.h"

namespace refprof {

/// The most allocations that a run may have, without and with their registers.
struct AllocationLimit {
  uint64_t plain = UINT64_MAX;
  uint64_t with_registers = UINT64_MAX;
};

/// Where references come from: a program to run if it has arguments, else a trace.
struct Source {
  std::filesystem::path trace;
  TraceFormat format = TraceFormat::automatic;
  Command program;
  RegionOptions regions;
  /// If set, the program is already running, as this.
  Image* image = nullptr;
  /// If set, it receives all that the source gives as a native trace, whatever the window.
  File* copy = nullptr;

  /// A program is recorded with the pointers that it loads.
  bool keeps_values = false;
  /// And with the registers at each allocation.
  bool keeps_registers = false;
  /// What the progress line calls the pass, if not recording or reading.
  const char* activity = nullptr;
  /// The copy may end with the window.
  bool copies_window_only = false;
  /// If set, the trace is read from the start of this file.
  File* spool = nullptr;
  /// One more fails with RunTooLarge.
  AllocationLimit allocation_limit;
  /// If set, it gives the stamps that `copy` keeps, once the run has ended.
  std::function<std::vector<SourceStamp>()> stamp_sources;

  bool is_live() const { return !program.arguments.empty(); }
  RecordOptions record_options(const ReferenceOptions& options) const {
    return {program, options.keep_stack, keeps_values, keeps_registers, regions};
  }
  std::string name() const { return is_live() ? shell_quote(program.arguments) : trace.string(); }
};

/// Gives a source for each of several passes. A program or a pipe is read only once, by the first
/// pass, which keeps a temporary trace for the others.
class Rereader {
 public:
  explicit Rereader(Source source) : source_(std::move(source)) {}

  /// For a pass that others will follow.
  Source first();
  /// For each pass after that, or for the only one.
  Source next();

 private:
  Source source_;
  std::optional<File> spool_;
};

/// One pass over the source.
TraceEnd read_references(const Source& source, const ReferenceOptions& options, RunFacts& facts,
                         ReferenceSink& sink, Progress& progress);

}  // namespace refprof
