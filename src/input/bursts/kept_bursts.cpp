// Fills the reservoir and the log from a source, and weaves them into one trace again.
#include "input/bursts/kept_bursts.h"

#include "input/bursts/burst_keeper.h"
#include "input/bursts/burst_player.h"

namespace refprof {

KeptBursts::KeptBursts(Source& source, const TraceDetail& detail, const BurstBudget& budget,
                       AccessWindow window, Progress& progress)
    : name_(source.name()) {
  BurstKeeper keeper(budget, window, reservoir_, log_,
                     {source, progress, source.is_live() ? "recording" : "choosing bursts"});
  end_ = source.play(detail, keeper);
  summary_ = keeper.finish();
}

TraceEnd KeptBursts::play(const TraceDetail& detail, EventSink& sink,
                          std::function<void(double)> weigh) {
  BurstPlayer player(reservoir_, sink, std::move(weigh), share_done_);
  log_.play(detail.registers, [&](uint64_t position, const Event& event) {
    player.play_until(position);
    sink.on_event(event);
  });
  player.play_until(UINT64_MAX);
  return end_;
}

}  // namespace refprof
