// Reads a trace into plain values that tests can compare.
#pragma once

#include <gmock/gmock.h>

#include "foreign/samples.h"
#include "input/foreign/any_trace.h"
#include "support/errors.h"
#include "support/memory_files.h"

namespace refprof {

inline void PrintTo(const PlainAccess& access, std::ostream* out) {
  *out << fmt::format("{:#x} {} {:#x},{} thread {}{}", access.pc, access.is_store ? 'W' : 'R',
                      access.address, access.size_bytes, access.thread,
                      access.stack_relative ? " stack" : "");
}

/// All that a reader gave.
struct ReadTrace final : EventSink {
  void on_accesses(std::span<const Access> batch) override {
    for (const Access& access : batch) {
      const AccessPoint& point = points.at(access.point);
      accesses.push_back({point.pc, point.kind == AccessKind::store, access.address,
                          point.size_bytes, thread, point.stack_relative});
    }
  }
  void on_event(const Event& event) override {
    events.push_back(event);
    if (std::holds_alternative<Gap>(event)) gaps.push_back(accesses.size());
    if (const auto* point = std::get_if<AccessPoint>(&event)) points.push_back(*point);
    if (const auto* change = std::get_if<ThreadSwitch>(&event)) thread = change->thread;
  }
  bool satisfied() const override { return accesses.size() >= wanted; }

  template <typename... Kinds>
  std::vector<Event> events_of() const {
    std::vector<Event> chosen;
    for (const Event& event : events) {
      if ((std::holds_alternative<Kinds>(event) || ...)) chosen.push_back(event);
    }
    return chosen;
  }
  std::string warnings() const {
    std::string text;
    for (const std::string& warning : end.warnings) text += warning + '\n';
    return text;
  }

  size_t wanted = SIZE_MAX;
  std::vector<PlainAccess> accesses;
  std::vector<Event> events;
  /// For each gap, the number of accesses before it.
  std::vector<size_t> gaps;
  std::vector<AccessPoint> points;
  uint32_t thread = 0;
  TraceEnd end;
};

inline ReadTrace read_bytes(const std::string& bytes, TraceFormat format = TraceFormat::automatic) {
  MemoryInput input(bytes, "in");
  ReadTrace trace;
  trace.end = read_trace_file(input, format, trace);
  return trace;
}

inline ReadTrace read_path(const std::filesystem::path& path,
                           TraceFormat format = TraceFormat::automatic) {
  ReadTrace trace;
  trace.end = stored_trace(path, format)->play({}, trace);
  return trace;
}

/// The message with which the bytes are refused.
inline std::string refusal_of(const std::string& bytes,
                              TraceFormat format = TraceFormat::automatic) {
  try {
    return "accepted, with: " + std::to_string(read_bytes(bytes, format).accesses.size());
  } catch (const Error& error) {
    return error.what();
  }
}

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

}  // namespace refprof
