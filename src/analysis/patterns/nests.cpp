// Finds the period after which a use comes back beside its earlier addresses, and then compares two
// sweeps step by step.
#include "analysis/patterns/nests.h"

#include <absl/container/flat_hash_map.h>

#include <map>
#include <numeric>

#include "base/lists.h"

namespace refprof {

namespace {

constexpr int64_t kNestLineBytes = 64;
constexpr size_t kWindowSteps = 700'000;
/// After so many windows, each gap between two is longer than the one before.
constexpr size_t kCloseWindows = 24;
constexpr size_t kLeastRows = 16;
constexpr size_t kMostKeptNests = 7;

int64_t distance_to(uint64_t to, uint64_t from) { return static_cast<int64_t>(to - from); }

/// The value that more than half of all have, if there is one (Boyer and Moore's vote).
struct Majority {
  int64_t value = 0;
  uint64_t lead = 0;

  void add(int64_t other) {
    if (lead == 0) value = other;
    lead += value == other ? 1 : -1;
  }
};

/// Among the lead's steps: those from `first` on come again `length` later, moved by `shift`.
struct Period {
  size_t first = 0;
  size_t length = 0;
  int64_t shift = 0;
};

/// The share of the period's addresses that come again so.
double agreement(std::span<const uint64_t> addresses, const Period& period) {
  constexpr size_t kMostChecks = 64;
  if (period.first + period.length >= addresses.size()) return 0;
  const size_t count = std::min(period.length, addresses.size() - period.first - period.length);
  size_t checks = 0;
  size_t agreeing = 0;
  for (size_t at = period.first; at < period.first + count; at += count / kMostChecks + 1, ++checks)
    agreeing += distance_to(addresses[at + period.length], addresses[at]) == period.shift ? 1 : 0;
  return count < kLeastRows ? 0 : ratio(agreeing, checks);
}

/// The sweeps of a triangular nest differ in length, so only a part of them need agree.
std::optional<Period> find_period(std::span<const uint64_t> addresses) {
  constexpr size_t kStarts = 4;
  constexpr size_t kCandidates = 16;
  constexpr double kLeastAgreement = 0.45;
  std::optional<Period> best;
  double most = kLeastAgreement;
  for (size_t start = 0; start < kStarts; ++start) {
    const size_t first = addresses.size() / 16 * start;
    size_t candidates = 0;
    for (size_t at = first + kLeastRows; at < addresses.size() && candidates < kCandidates; ++at) {
      const Period period{first, at - first, distance_to(addresses[at], addresses[first])};
      if (period.shift == 0 || std::abs(period.shift) > kNestLineBytes) continue;
      ++candidates;
      // A later candidate may be a multiple of the period, so it has to be clearly better.
      if (const double share = agreement(addresses, period); share > most) {
        most = share + 0.1;
        best = period;
      }
    }
  }
  return best;
}

/// Whether the sweep leaves at least half of the lead's lines unused.
bool is_sparse(const Nest& nest) {
  absl::flat_hash_map<uint64_t, uint64_t> used_bytes;
  for (size_t row = 0; row < nest.row_count(); ++row)
    used_bytes[nest.sweep[nest.rows[row]].address / kNestLineBytes];
  for (const Nest::Access& access : nest.sweep) {
    const auto line = used_bytes.find(access.address / kNestLineBytes);
    if (line == used_bytes.end()) continue;
    line->second |=
        (access.size_bytes >= 64 ? ~uint64_t{0} : (uint64_t{1} << access.size_bytes) - 1)
        << access.address % kNestLineBytes;
  }
  uint64_t used = 0;
  for (const auto& [line, bytes] : used_bytes) used += std::popcount(bytes);
  return 2 * used <= used_bytes.size() * kNestLineBytes;
}

/// `leads` are the indices of the lead's steps in the window.
class NestReader {
 public:
  NestReader(std::span<const Step> window, std::span<const uint32_t> leads,
             std::span<const uint64_t> addresses, const Period& period)
      : window_(window), leads_(leads), addresses_(addresses), period_(period) {}

  Nest read(uint64_t block_bytes) const {
    Nest nest{.lead = window_[leads_[0]].use, .column_step = period_.shift};
    const std::map<UseId, Majority> shifts = shifts_of_uses();
    for (size_t lead = period_.first; lead < period_.first + period_.length; ++lead) {
      nest.rows.push_back(static_cast<uint32_t>(nest.sweep.size()));
      for (const Step& step : window_.subspan(leads_[lead], leads_[lead + 1] - leads_[lead])) {
        const auto shift = shifts.find(step.use);
        nest.sweep.push_back({step.address, shift == shifts.end() ? 0 : shift->second.value,
                              step.use, step.size_bytes, step.is_store});
      }
    }
    nest.rows.push_back(static_cast<uint32_t>(nest.sweep.size()));
    describe_rows(nest, block_bytes);
    return nest;
  }

 private:
  std::map<UseId, Majority> shifts_of_uses() const {
    std::map<UseId, Majority> shifts;
    const size_t end = std::min(period_.first + period_.length, leads_.size() - period_.length - 1);
    for (size_t lead = period_.first; lead < end; ++lead) {
      if (distance_to(addresses_[lead + period_.length], addresses_[lead]) != period_.shift)
        continue;
      for (size_t at = leads_[lead], later = leads_[lead + period_.length];
           at < leads_[lead + 1] && window_[at].use == window_[later].use; ++at, ++later)
        shifts[window_[at].use].add(distance_to(window_[later].address, window_[at].address));
    }
    return shifts;
  }

  void describe_rows(Nest& nest, uint64_t block_bytes) const {
    Majority step;
    size_t new_blocks = 0;
    const size_t end = period_.first + period_.length;
    for (size_t lead = period_.first; lead < end; ++lead) {
      step.add(distance_to(addresses_[lead + 1], addresses_[lead]));
      new_blocks += window_[leads_[lead + 1]].block != window_[leads_[lead]].block ? 1 : 0;
    }
    nest.row_step = step.value;
    const bool rows_are_blocks = 2 * new_blocks > period_.length;
    size_t breaks = 0;
    for (size_t lead = period_.first; lead < end && !rows_are_blocks; ++lead)
      breaks += distance_to(addresses_[lead + 1], addresses_[lead]) != step.value ? 1 : 0;
    const bool is_gathered = 2 * breaks > period_.length;
    nest.depth = breaks > 2 && !is_gathered ? 2 : 1;
    // The step from one sweep to the next lies in only one of the halves.
    const size_t middle = period_.first + period_.length / 2;
    if (is_gathered)
      nest.row_step = std::max(common_step(period_.first, middle), common_step(middle, end));
    const uint64_t row_bytes = rows_are_blocks ? block_bytes : std::abs(nest.row_step);
    nest.columns = counted_columns().value_or(row_bytes / std::abs(period_.shift));
  }

  int64_t common_step(size_t first, size_t end) const {
    int64_t step = 0;
    for (size_t lead = first; lead < end; ++lead)
      step = std::gcd(step, distance_to(addresses_[lead + 1], addresses_[lead]));
    return step;
  }

  /// The longest run of sweeps, if the window holds the end of two. A tiled nest has short ones.
  std::optional<uint64_t> counted_columns() const {
    std::vector<uint64_t> runs{1};
    Period sweep = period_;
    for (; sweep.first + 2 * sweep.length <= addresses_.size(); sweep.first += sweep.length) {
      if (agreement(addresses_, sweep) > 0.2) {
        ++runs.back();
      } else {
        runs.push_back(1);
      }
    }
    // Sweeps that change their length never agree again.
    const bool recovers = std::any_of(runs.begin() + 1, runs.end(), [](auto it) { return it > 1; });
    return recovers && runs.size() > 2 ? std::optional(std::ranges::max(runs)) : std::nullopt;
  }

  std::span<const Step> window_;
  std::span<const uint32_t> leads_;
  std::span<const uint64_t> addresses_;
  Period period_;
};

}  // namespace

bool Nest::is_dense_across() const {
  const auto far = std::ranges::count_if(
      sweep, [](const Access& access) { return std::abs(access.shift) > kNestLineBytes; });
  return 8 * static_cast<size_t>(far) < row_count();
}

void NestFinder::add(const Batch& batch) {
  if (std::exchange(burst_, batch.burst) != batch.burst) close_window();
  if (steps_to_skip_ > batch.steps.size()) {
    steps_to_skip_ -= batch.steps.size();
    return;
  }
  steps_to_skip_ = 0;
  for (const Step& step : batch.steps) {
    const bool belongs = window_.empty()
                             ? std::ranges::count(leads_, step.use) > 0
                             : step.thread == window_.front().thread && step.use < known_uses_;
    if (belongs) window_.push_back(step);
  }
  if (window_.size() >= kWindowSteps) close_window();
}

std::optional<Nest> NestFinder::nest_around(std::span<const uint32_t> steps) const {
  const auto addresses = mapped(steps, [&](uint32_t at) { return window_[at].address; });
  const std::optional<Period> period = find_period(addresses);
  if (!period) return {};
  const BlockId block = window_[steps[period->first]].block;
  Nest nest = NestReader(window_, steps, addresses, *period).read(block_bytes_(block));
  return nest.columns > 1 && is_sparse(nest) ? std::optional(std::move(nest)) : std::nullopt;
}

void NestFinder::keep(Nest nest) {
  ++windows_with_nests_;
  nests_.push_back(std::move(nest));
  std::ranges::sort(nests_, {}, &Nest::row_count);
  if (nests_.size() < kMostKeptNests) return;
  nests_.pop_back();
  nests_.erase(nests_.begin());
}

void NestFinder::close_window() {
  bool counts = false;
  for (const UseId lead : leads_) {
    std::vector<uint32_t> steps;
    for (uint32_t at = 0; at < window_.size(); ++at) {
      if (window_[at].use == lead) steps.push_back(at);
    }
    if (steps.size() < 4 * kLeastRows) continue;
    counts = true;
    if (std::optional<Nest> nest = nest_around(steps)) {
      keep(*std::move(nest));
      break;
    }
  }
  if (counts && ++windows_ > kCloseWindows)
    steps_to_skip_ = kWindowSteps << std::min<size_t>((windows_ - kCloseWindows) / 2, 32);
  window_.clear();
}

std::optional<Nest> NestFinder::finish() {
  close_window();
  if (nests_.empty() || 3 * windows_with_nests_ < windows_) return {};
  return std::move(nests_[nests_.size() / 2]);
}

}  // namespace refprof
