// Messages and the progress line, on standard error.
#pragma once

#include <string>
#include <thread>
#include <vector>

#include "base/progress.h"

namespace refprof {

/// Prints "refprof: TEXT" on standard error.
void say(std::string_view text);
void warn(const std::vector<std::string>& warnings);

/// "reading: 1,200 accesses, 40%, 0:09 left", or with "0:06 so far" if the end is not known. The
/// activity has begun, and has taken `seconds`.
std::string progress_text(const Progress& progress, double seconds);

/// Shows its progress on standard error while it lives, if that is a terminal and the work is slow.
class ProgressLine : public Progress {
 public:
  ProgressLine();

 private:
  void show_until(const std::stop_token& stop) const;
  std::jthread thread_;
};

/// Returns `work(progress)`, with the line erased by then.
template <typename Work>
auto with_progress(Work work) {
  ProgressLine progress;
  return work(progress);
}

}  // namespace refprof
