// Where a trace comes from. A recorder or a trace reader joins refprof by implementing Source.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "input/trace/event.h"

namespace refprof {

/// What a trace is to hold besides the usual events. A stored trace gives whatever it has.
struct TraceDetail {
  /// See RunStart::unfiltered.
  bool stack = false;
  /// See RunStart::has_values.
  bool values = false;
  /// See Allocation::hints.
  bool registers = false;
  /// See TraceEnd::huge_pages.
  bool huge_pages = false;
};

class Source {
 public:
  virtual ~Source() = default;

  /// What messages call it: a path, or a command line.
  virtual std::string name() const = 0;
  /// Playing it runs a program.
  virtual bool is_live() const = 0;
  /// It can be played again, and then gives the same events. A program or a pipe cannot.
  virtual bool can_repeat() const = 0;
  /// It can let its program run natively between bursts: see EventSink::bursts. This is known from
  /// the first event on.
  virtual bool can_pause() const { return false; }
  /// How far `play` has come, from 0 to 1, if that is known. Only the sink of `play` may ask.
  virtual std::optional<double> share_done() const { return {}; }
  /// When a stored trace was last written.
  virtual std::filesystem::file_time_type last_change() const { return {}; }
  /// Delivers the whole trace on the calling thread.
  virtual TraceEnd play(const TraceDetail& detail, EventSink& sink) = 0;
};

}  // namespace refprof
