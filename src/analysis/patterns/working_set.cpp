// Gives each line to the caches whose samples hold it. Those samples are nested, so few do.
#include "analysis/patterns/working_set.h"

namespace refprof {

namespace {

constexpr int kSmallestSetBits = 14;
constexpr int kLargestSetBits = 32;
constexpr int kSampledLineBits = 6;
/// A cache's sample fills at least this many bytes, and holds at least one line in this many.
constexpr int kLeastSampleBits = 14;
constexpr int kMostThinningBits = 8;

}  // namespace

WorkingSet::WorkingSet(std::vector<uint32_t> group_of_use, size_t groups)
    : group_of_use_(std::move(group_of_use)), references_(groups + 2) {
  for (int bits = kSmallestSetBits; bits <= kLargestSetBits; ++bits) {
    const int thinning = std::min(bits - kLeastSampleBits, kMostThinningBits);
    samplers_.push_back({uint64_t{1} << bits, thinning,
                         Cache({1U << (bits - thinning - kSampledLineBits), 16}), references_});
  }
}

void WorkingSet::add(const Batch& batch) {
  const size_t no_group = references_.size() - 2;
  uint64_t last_line = 0;
  for (const Step& step : batch.steps) {
    const size_t group = step.use < group_of_use_.size()
                             ? std::min<size_t>(group_of_use_[step.use], no_group)
                             : no_group;
    ++references_[group];
    const uint64_t line = step.address >> kSampledLineBits;
    if (std::exchange(last_line, line) == line) continue;
    const uint64_t hash = scrambled(line);
    const int zeros = std::countl_zero(hash);
    for (Sampler& sampler : samplers_) {
      if (sampler.thinning_bits > zeros) break;
      // The set comes from the hash, so that strides cause no conflicts.
      if (sampler.cache.touch(hash >> 24 & UINT32_MAX).hit) continue;
      ++sampler.misses[group];
      ++sampler.misses.back();
    }
  }
  references_.back() += batch.steps.size();
}

std::vector<MissRate> WorkingSet::of_group(size_t group) const {
  const auto rate_of = [&](const Sampler& sampler, size_t whose) {
    return ratio(sampler.misses[whose] << sampler.thinning_bits, references_[whose]);
  };
  const size_t run = references_.size() - 1;
  const double least = rate_of(samplers_.back(), run);
  std::vector<MissRate> rates;
  int level_sizes = 0;
  for (const Sampler& sampler : samplers_) {
    // Only the error of the samples can make a larger cache miss more.
    const double most = rates.empty() ? 1 : rates.back().share;
    rates.push_back({sampler.cache_bytes, std::min(most, rate_of(sampler, group))});
    level_sizes += static_cast<int>(rate_of(sampler, run) <= 1.05 * least);
    if (level_sizes > 2) break;
  }
  return rates;
}

}  // namespace refprof
