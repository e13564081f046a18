#pragma once

// Prints every record of a trace with all its fields, so that a user can see what a trace gives
// away. Nothing is filtered or resolved.

#include <string>
#include <vector>

#include "base/file.h"
#include "features/show/json.h"
#include "input/trace/event.h"

namespace refprof {

class EventPrinter final : public EventSink {
 public:
  /// It prints from after `skip` accesses, and up to `limit` of them.
  EventPrinter(bool as_json, uint64_t skip, uint64_t limit, File& out);

  void on_accesses(std::span<const Access> accesses) override;
  void on_event(const Event& event) override;
  bool satisfied() const override { return limit_ == 0; }
  void finish(const TraceEnd& end);

 private:
  /// Its first key is `record`.
  void print(const Json& record);

  bool as_json_;
  uint64_t skip_;
  uint64_t limit_;
  File& out_;
  std::string text_;
  std::vector<AccessPoint> points_;
  uint64_t call_stacks_ = 0;
  uint64_t rows_ = 0;
};

}  // namespace refprof
