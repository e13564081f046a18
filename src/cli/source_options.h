#pragma once

#include "cli/options.h"
#include "input/foreign/any_trace.h"
#include "input/record/record.h"

namespace refprof {

void add_region_options(CLI::App& app, RegionOptions& regions);

/// The arguments that say where a command's references come from.
class SourceOptions {
 public:
  enum class Kind : uint8_t { trace, trace_or_program, traces_or_program };

  SourceOptions(CLI::App& app, Kind kind);

  /// Either the traces or the program must be given. A program's standard output goes to standard
  /// error.
  std::vector<std::shared_ptr<Source>> all(const std::vector<std::string>& program) const;
  std::shared_ptr<Source> one(const std::vector<std::string>& program) const {
    return all(program).front();
  }
  const std::vector<std::string>& traces() const { return traces_; }

 private:
  std::vector<std::string> traces_;
  TraceFormat format_ = TraceFormat::automatic;
  RegionOptions regions_;
};

}  // namespace refprof
