// Finds the fastest mix of a plan's parts in few runs: each part alone, then the mixes of those
// that gain, then the distances of prefetching. It knows nothing of programs, only a stopwatch.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace refprof {

enum Part : uint8_t {
  kLoopsPart,
  kPoolsPart,
  kPagesPart,
  kAllocatorPart,
  kDistancePart,
  kPartCount
};

/// For each Part, which of its choices is taken; 0 is none, or the usual distance. So all zeros is
/// the program as it is.
using Mix = std::array<uint8_t, kPartCount>;

inline constexpr Mix kPlainMix{};

inline constexpr size_t kDistanceCount = 3;

inline Mix only(Part part, size_t choice) {
  Mix mix{};
  mix[part] = static_cast<uint8_t>(choice);
  return mix;
}

inline Part part_of(const Mix& single) {
  return static_cast<Part>(std::ranges::max_element(single) - single.begin());
}

class Stopwatch {
 public:
  virtual ~Stopwatch() = default;
  /// Runs the program once. Nothing if the mix must not be used, whatever its speed.
  virtual std::optional<double> seconds_of(const Mix& mix) = 0;
  /// What is left for the search.
  virtual double seconds_left() const = 0;
};

/// The times of a part alone, and of the program as it is in the same rounds.
struct PairedTimes {
  std::vector<double> plain;
  std::vector<double> own;
};

struct SearchResult {
  Mix best{};
  std::map<Mix, PairedTimes> alone;
};

/// `singles` have one part each, and the most promising come first, as time may not suffice for
/// all. `controls` are timed with them and never chosen. A plain run has taken `plain_seconds`.
SearchResult search_mixes(Stopwatch& stopwatch, double plain_seconds,
                          const std::vector<Mix>& singles, const std::vector<Mix>& controls);

}  // namespace refprof
