// Writes each burst to a temporary file as it is, and thins by joining small and similar
// neighbours.
#include "input/bursts/burst_reservoir.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/bytes.h"
#include "base/lists.h"
#include "base/numbers.h"

namespace refprof {

namespace {

constexpr size_t kWrittenAtOnce = 1 << 13;
/// A prime, so that the counted accesses do not fall into step with a loop.
constexpr size_t kCountedOneIn = 127;
/// Parts with the same code are joined until they are this many times as long as those with other
/// code.
constexpr double kMostUnevenness = 4;

/// The share of their accesses that come from different code.
double unlikeness(const Burst& one, const Burst& other) {
  const auto shares = [](const Burst& burst) {
    const double sum = std::reduce(burst.code_counts.begin(), burst.code_counts.end(), 0.0);
    return mapped(burst.code_counts, [&](uint32_t count) { return ratio(count, sum); });
  };
  const std::vector<double> own = shares(one);
  return std::transform_reduce(own.begin(), own.end(), shares(other).begin(), 0.0, std::plus(),
                               [](double a, double b) { return std::abs(a - b) / 2; });
}

}  // namespace

void BurstReservoir::start_burst() {
  flush();
  if (spare_file_) spare_file_->rewind();
  bursts_.push_back(
      {.position = position_, .file = spare_file_ ? *std::move(spare_file_) : File::scratch()});
  spare_file_.reset();
}

void BurstReservoir::add(std::span<const Access> accesses, AccessState state, bool follows_gap) {
  Burst& burst = bursts_.back();
  if (burst.stretches.empty() || burst.stretches.back().state != state || follows_gap) {
    burst.stretches.push_back({static_cast<uint32_t>(burst.length), state, follows_gap});
  }
  for (size_t at = kCountedOneIn - 1 - burst.length % kCountedOneIn; at < accesses.size();
       at += kCountedOneIn)
    ++burst.code_counts[scrambled(accesses[at].point) % burst.code_counts.size()];
  burst.length += accesses.size();
  burst.stands_for += accesses.size();
  position_ += accesses.size();
  run_length_ += accesses.size();
  if (unwritten_.size() + accesses.size() > kWrittenAtOnce) flush();
  if (accesses.size() > kWrittenAtOnce) return burst.file.write(bytes_of(accesses));
  unwritten_.insert(unwritten_.end(), accesses.begin(), accesses.end());
}

void BurstReservoir::add_skipped(uint64_t accesses) {
  if (bursts_.empty()) return;
  bursts_.back().stands_for += accesses;
  run_length_ += accesses;
  is_whole_ = false;
}

void BurstReservoir::flush() {
  if (unwritten_.empty()) return;
  bursts_.back().file.write(bytes_of(std::span<const Access>(unwritten_)));
  unwritten_.clear();
}

void BurstReservoir::thin_to(size_t count) {
  flush();
  while (bursts_.size() > count) {
    const auto pair_at = [](auto first) { return first[0].stands_for + first[1].stands_for; };
    const auto loss_at = [&](auto first) {
      return static_cast<double>(pair_at(first)) *
             (1 + (kMostUnevenness - 1) * unlikeness(first[0], first[1]));
    };
    auto least = bursts_.begin();
    for (auto first = least; first + 1 != bursts_.end(); ++first) {
      if (loss_at(first) < loss_at(least)) least = first;
    }
    const uint64_t both = pair_at(least);
    const double draw = static_cast<double>(scrambled(++draws_)) * 0x1p-64;
    const auto dropped = draw < ratio(least->stands_for, both) ? least + 1 : least;
    least[0].stands_for = least[1].stands_for = both;
    spare_file_ = std::move(dropped->file);
    bursts_.erase(dropped);
    is_whole_ = false;
  }
}

bool BurstReservoir::overlaps(uint64_t first, uint64_t end) const {
  if (first == end) return false;
  const auto next = std::ranges::upper_bound(bursts_, first, {}, &Burst::end);
  return next != bursts_.end() && next->position < end;
}

}  // namespace refprof
