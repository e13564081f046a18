// A sink that keeps a whole trace for tests to inspect.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "input/trace/event.h"

namespace refprof {

/// An access with what its point and the thread switches say of it.
struct RecordedAccess {
  AccessPoint point;
  uint64_t address = 0;
  uint32_t thread = 0;
  bool operator==(const RecordedAccess&) const = default;
};

/// Keeps a whole trace.
class CollectedTrace : public EventSink {
 public:
  void on_accesses(std::span<const Access> accesses) override {
    for (const Access access : accesses) {
      references.push_back({points_.at(access.point), access.address, thread_});
    }
  }

  void on_event(const Event& event) override {
    if (const auto* point = std::get_if<AccessPoint>(&event)) points_.push_back(*point);
    if (const auto* change = std::get_if<ThreadSwitch>(&event)) thread_ = change->thread;
    events.push_back(event);
    positions.push_back(references.size());
  }

  template <typename Kind>
  std::vector<Kind> all() const {
    std::vector<Kind> found;
    for (const Event& event : events) {
      if (const auto* wanted = std::get_if<Kind>(&event)) found.push_back(*wanted);
    }
    return found;
  }

  std::vector<RecordedAccess> references;
  std::vector<Event> events;
  /// For each event, the number of references before it.
  std::vector<size_t> positions;

 private:
  std::vector<AccessPoint> points_;
  uint32_t thread_ = 0;
};

}  // namespace refprof
