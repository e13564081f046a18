// Prints messages, and redraws the progress line from a thread of its own.
#include "features/output/terminal.h"

#include <unistd.h>

#include <condition_variable>
#include <cstdio>
#include <mutex>

#include "features/show/text.h"

namespace refprof {

namespace {

constexpr const char* kEraseLine = "\r\033[K";

}  // namespace

void say(std::string_view text) {
  std::string line;
  add_line(line, "refprof: {}", text);
  std::fputs(line.c_str(), stderr);
}

void warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) say("warning: " + warning);
}

ProgressLine::ProgressLine() {
  if (isatty(STDERR_FILENO) != 0) {
    thread_ = std::jthread([this](const std::stop_token& stop) { show_until(stop); });
  }
}

void ProgressLine::show_until(const std::stop_token& stop) const {
  using std::chrono::milliseconds;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleeper;
  std::string shown;
  for (milliseconds pause(700);
       !sleeper.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });
       pause = milliseconds(250)) {
    const char* doing = activity;
    const char* counting = unit;
    if (doing == nullptr) continue;
    const std::string line =
        counting == nullptr ? doing : fmt::format("{}: {} {}", doing, grouped(done), counting);
    // Redrawing an unchanged line would erase the prompt of a program that waits for input.
    if (std::exchange(shown, line) == line) continue;
    std::fprintf(stderr, "%srefprof: %s\r", kEraseLine, line.c_str());
  }
  if (!shown.empty()) std::fputs(kEraseLine, stderr);
}

}  // namespace refprof
