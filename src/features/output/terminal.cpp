// Prints messages, and redraws the progress line from a thread of its own.
#include "features/output/terminal.h"

#include <unistd.h>

#include <cmath>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <utility>

#include "features/show/text.h"

namespace refprof {

namespace {

constexpr const char* kEraseLine = "\r\033[K";

/// "0:07", "12:05", "1:02:05".
std::string clock_text(double seconds) {
  const auto whole = static_cast<uint64_t>(seconds);
  return whole < 3600 ? fmt::format("{}:{:02}", whole / 60, whole % 60)
                      : fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

void say(std::string_view text) {
  std::string line;
  add_line(line, "refprof: {}", text);
  std::fputs(line.c_str(), stderr);
}

void warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) say("warning: " + warning);
}

std::string progress_text(const Progress& progress, double seconds) {
  std::vector<std::string> parts;
  if (const char* unit = progress.unit) parts.push_back(grouped(progress.done) + " " + unit);
  const std::optional<double> known = progress.share_done();
  const double share = std::min(1.0, known.value_or(0));
  if (known) parts.push_back(fmt::format("{}%", static_cast<int>(100 * share)));
  // The pace of the first moments says little about the rest.
  if (share >= 0.01 && seconds >= 0.5) {
    parts.push_back(clock_text(std::ceil(seconds * (1 - share) / share)) + " left");
  } else if (!parts.empty()) {
    parts.push_back(clock_text(seconds) + " so far");
  }
  const std::string activity = progress.activity.load();
  return parts.empty() ? activity : fmt::format("{}: {}", activity, fmt::join(parts, ", "));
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
  std::tuple<const char*, uint64_t, uint64_t> shown;
  for (milliseconds pause(700);
       !sleeper.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });
       pause = milliseconds(250)) {
    // Redrawing while nothing goes on would erase the prompt of a program that waits for input.
    const std::tuple state(activity.load(), done.load(), signs_of_life.load());
    if (std::get<0>(state) == nullptr || std::exchange(shown, state) == state) continue;
    const std::chrono::duration<double> taken = Clock::now() - began.load();
    std::fprintf(stderr, "%srefprof: %s\r", kEraseLine,
                 progress_text(*this, taken.count()).c_str());
  }
  if (std::get<0>(shown) != nullptr) std::fputs(kEraseLine, stderr);
}

}  // namespace refprof
