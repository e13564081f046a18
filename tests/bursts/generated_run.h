// A run that a function plays, for traces too long to hold in a TestTrace.
#pragma once

#include <functional>

#include "input/trace/source.h"

namespace refprof {

class GeneratedRun final : public Source {
 public:
  using Player = std::function<void(EventSink&)>;

  explicit GeneratedRun(Player player) : player_(std::move(player)) {}

  std::string name() const override { return "a generated run"; }
  bool is_live() const override { return false; }
  bool can_repeat() const override { return true; }
  TraceEnd play(const TraceDetail& /*detail*/, EventSink& sink) override {
    player_(sink);
    return {};
  }

 private:
  Player player_;
};

}  // namespace refprof
