// Gives this process's standard input to a first run of a program, and keeps it for later ones.
#pragma once

#include <thread>

#include "features/run/timed_run.h"

namespace refprof {

/// Of a pipe or socket it takes only what the program reads, so one that stays open holds nothing
/// up, and the rest is left for whoever reads next.
class FirstInput {
 public:
  FirstInput();
  FirstInput(const FirstInput&) = delete;
  ~FirstInput() { stop(); }

  /// The program's standard input.
  int descriptor() const;
  /// Call it once, when the program has ended. A terminal or another device gives empty input.
  ReplayedInput replayed();

 private:
  void pass_on(bool is_socket);
  void stop();

  File source_ = File::open("-");
  File kept_ = File::scratch();
  /// Negative unless the source is a regular file.
  off_t start_ = -1;
  Descriptor program_end_;
  Descriptor own_end_;
  Descriptor stop_event_;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace refprof
