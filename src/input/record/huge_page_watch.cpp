// Reads /proc/PID/smaps, which gives each mapping's range, then its sizes, and last its flags.
#include "input/record/huge_page_watch.h"

#include <absl/strings/match.h>
#include <fmt/core.h>

#include <cinttypes>
#include <fstream>

namespace refprof {

void HugePageWatch::look_if_due() {
  const auto now = std::chrono::steady_clock::now();
  if (now < due_) return;
  std::ifstream smaps(fmt::format("/proc/{}/smaps", process_));
  std::pair<uint64_t, uint64_t> mapping;
  uint64_t resident = 0;
  uint64_t huge = 0;
  for (std::string line; std::getline(smaps, line);) {
    uint64_t start = 0;
    uint64_t end = 0;
    if (sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64, &start, &end) == 2) mapping = {start, end};
    sscanf(line.c_str(), "Rss: %" SCNu64, &resident);
    sscanf(line.c_str(), "AnonHugePages: %" SCNu64, &huge);
    if (line.starts_with("VmFlags:") &&
        (2 * huge > resident || absl::StrContains(line, " hg") || absl::StrContains(line, " ht")))
      mappings_.insert(mapping);
  }
  const auto done = std::chrono::steady_clock::now();
  due_ = done + std::max((done - started_) / 4, 10 * (done - now));
}

}  // namespace refprof
