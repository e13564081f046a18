// Keeps a Progress up to date while a source plays.
#pragma once

#include <unistd.h>

#include "base/file.h"
#include "base/progress.h"
#include "input/trace/source.h"

namespace refprof {

/// How much of the file has been read, from 0 to 1. Nothing for a pipe.
inline std::optional<double> share_read(const File& file) {
  const uint64_t size = file.size();
  const off_t position = lseek(file.descriptor(), 0, SEEK_CUR);
  if (size == 0 || position < 0) return {};
  return static_cast<double>(position) / static_cast<double>(size);
}

class PlayProgress {
 public:
  PlayProgress(const Source& source, Progress& progress, const char* activity)
      : source_(source), progress_(progress) {
    progress.begin(activity, "accesses");
  }

  /// `own_share` is how near the sink is to being satisfied, if it ever will be.
  void on_accesses(uint64_t count, std::optional<double> own_share = {}) {
    own_share_ = own_share;
    progress_.done.store(accesses_ += count, std::memory_order_relaxed);
    if (accesses_ >= next_update_) update();
  }
  /// Between bursts, only samples show that the program runs.
  void on_event(const Event& event) {
    if (std::holds_alternative<Sample>(event)) update();
  }

 private:
  void update() {
    constexpr uint64_t kAccessesBetween = 1 << 16;
    next_update_ = accesses_ + kAccessesBetween;
    ++progress_.signs_of_life;
    // The play ends as soon as either is done.
    if (const auto share = std::max(own_share_, source_.share_done())) progress_.share = *share;
  }

  const Source& source_;
  Progress& progress_;
  uint64_t accesses_ = 0;
  uint64_t next_update_ = 0;
  std::optional<double> own_share_;
};

}  // namespace refprof
