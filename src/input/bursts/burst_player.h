// Gives a sink the accesses of a reservoir, with the events that say whose they are.
#pragma once

#include <functional>

#include "input/bursts/burst_reservoir.h"

namespace refprof {

class BurstPlayer {
 public:
  /// See KeptBursts::play for `weigh`. `share_done` is kept up to date.
  BurstPlayer(BurstReservoir& reservoir, EventSink& sink, std::function<void(double)> weigh,
              double& share_done)
      : bursts_(reservoir.bursts()),
        is_whole_(reservoir.is_whole()),
        sink_(sink),
        weigh_(std::move(weigh)),
        share_done_(share_done = 0) {}

  /// Plays the kept accesses before that position which have not been played.
  void play_until(uint64_t position);

 private:
  void begin(Burst& burst);
  void enter(const Burst::Stretch& stretch);
  /// Plays at least one of the next `most` accesses.
  void play_some(Burst& burst, uint64_t most);

  std::vector<Burst>& bursts_;
  bool is_whole_;
  EventSink& sink_;
  std::function<void(double)> weigh_;
  double& share_done_;

  /// The next access: its burst, its offset there, and the first stretch that was not entered.
  size_t burst_ = 0;
  uint64_t offset_ = 0;
  size_t stretch_ = 0;
  /// The latest bytes from the burst's file, and their accesses that were not played.
  std::string piece_;
  std::span<const Access> unplayed_;
  uint32_t thread_ = 0;
  bool has_allocator_calls_ = false;
};

}  // namespace refprof
