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
