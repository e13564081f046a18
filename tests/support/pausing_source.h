// Plays another source as a recorder that can pause would: once, and in the bursts that are asked
// for.
#pragma once

#include <cmath>
#include <memory>
#include <utility>

#include "input/trace/source.h"

namespace refprof {

class PausingSource final : public Source, private EventSink {
 public:
  explicit PausingSource(std::shared_ptr<Source> whole) : whole_(std::move(whole)) {}

  std::string name() const override { return whole_->name(); }
  bool is_live() const override { return true; }
  bool can_repeat() const override { return false; }
  bool can_pause() const override { return true; }
  TraceEnd play(const TraceDetail& detail, EventSink& sink) override {
    sink_ = &sink;
    TraceEnd end = whole_->play(detail, *this);
    if (skipped_ > 0) sink.on_event(Gap{skipped_});
    return end;
  }

  /// The accesses that the sink has got.
  uint64_t delivered = 0;

 private:
  void on_event(const Event& event) override { sink_->on_event(event); }
  void on_accesses(std::span<const Access> accesses) override {
    while (!accesses.empty()) {
      if (burst_left_ == 0 && pause_left_ == 0) start_burst();
      const bool is_on = burst_left_ > 0;
      uint64_t& left = is_on ? burst_left_ : pause_left_;
      const size_t size = std::min(accesses.size(), left);
      left -= size;
      (is_on ? delivered : skipped_) += size;
      if (is_on) sink_->on_accesses(accesses.first(size));
      accesses = accesses.subspan(size);
      if (is_on && left == 0) start_pause();
    }
  }
  void start_burst() {
    if (skipped_ > 0) sink_->on_event(Gap{std::exchange(skipped_, 0)});
    burst_left_ = sink_->bursts().accesses;
  }
  void start_pause() {
    const auto [percent, length] = sink_->bursts();
    pause_left_ = std::llround(static_cast<double>(length) * (100 / percent - 1));
  }

  std::shared_ptr<Source> whole_;
  EventSink* sink_ = nullptr;
  uint64_t burst_left_ = 0;
  uint64_t pause_left_ = 0;
  uint64_t skipped_ = 0;
};

}  // namespace refprof
