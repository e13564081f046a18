// Counts how often a use comes back to its addresses after a long time. An array that is read again
// for each element of another shows as many returns beside few.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "analysis/replay/steps.h"

namespace refprof {

struct Returns {
  /// Of a sample of its addresses: how many there are, and how often it came back to one.
  uint64_t addresses = 0;
  uint64_t returns = 0;
  /// Its moves to another address.
  uint64_t moves = 0;
  bool stores = false;

  double per_address() const { return ratio(returns, addresses); }
};

class ReturnCounter {
 public:
  /// By UseId. The uses beyond its end are rare, and are all watched.
  explicit ReturnCounter(std::vector<bool> is_watched) : is_watched_(std::move(is_watched)) {}

  void add(const Batch& batch) {
    if (std::exchange(burst_, batch.burst) != batch.burst) time_ += kLongSteps;
    uses_.resize(batch.use_count);
    for (const Step& step : batch.steps) {
      ++time_;
      if (step.use >= is_watched_.size() || is_watched_[step.use]) add(step, uses_[step.use]);
    }
  }

  Returns of(UseId use) const {
    Returns found = uses_[use].counts;
    found.addresses = uses_[use].seen.size();
    for (const auto& [address, seen] : uses_[use].seen) found.returns += seen.returns;
    return found;
  }

 private:
  static constexpr uint64_t kLongSteps = 4096;
  static constexpr size_t kMostAddresses = 2048;

  struct Seen {
    uint64_t time = 0;
    uint64_t returns = 0;
  };
  struct Watched {
    Returns counts;
    uint64_t last_address = 0;
    /// The sample is the addresses whose hash is at most this.
    uint64_t most_hash = UINT64_MAX;
    absl::flat_hash_map<uint64_t, Seen> seen;
  };

  void add(const Step& step, Watched& use) const {
    use.counts.stores |= step.is_store;
    use.counts.moves += std::exchange(use.last_address, step.address) != step.address ? 1 : 0;
    if (scrambled(step.address) > use.most_hash) return;
    Seen& seen = use.seen.try_emplace(step.address, Seen{time_}).first->second;
    seen.returns += time_ - std::exchange(seen.time, time_) >= kLongSteps ? 1 : 0;
    if (use.seen.size() <= kMostAddresses) return;
    use.most_hash /= 2;
    absl::erase_if(use.seen, [&](const auto& it) { return scrambled(it.first) > use.most_hash; });
  }

  std::vector<bool> is_watched_;
  /// By UseId.
  std::vector<Watched> uses_;
  uint64_t time_ = 0;
  uint32_t burst_ = 0;
};

}  // namespace refprof
