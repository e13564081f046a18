// Keeps a line once it has had several samples in a short time, and matches the cores' lines.
#include "analysis/costs/busy_lines.h"

#include "base/numbers.h"

namespace refprof {

namespace {

void join(BusyLines::Line& sum, const BusyLines::Line& more) {
  const int64_t lead =
      sum.samples == 0 ? -more.lead : sum.lead + (sum.pc == more.pc ? more.lead : -more.lead);
  sum = {more.number,
         sum.bytes | more.bytes,
         sum.stored_bytes | more.stored_bytes,
         sum.samples + more.samples,
         sum.stores + more.stores,
         lead < 0 || sum.samples == 0 ? more.pc : sum.pc,
         std::abs(lead)};
}

}  // namespace

void BusyLines::add(const Line& sample) {
  Line& line = recent_[sample.number * kGoldenRatio >> 58];
  if (line.number != sample.number) keep_if_busy(std::exchange(line, {}));
  join(line, sample);
}

void BusyLines::keep_if_busy(const Line& line) {
  constexpr uint64_t kLeastSamples = 12;
  constexpr size_t kMostLines = 1 << 14;
  if (line.samples >= kLeastSamples && (busy_.size() < kMostLines || busy_.contains(line.number)))
    join(busy_[line.number], line);
}

const absl::flat_hash_map<uint64_t, BusyLines::Line>& BusyLines::finish() {
  for (Line& line : recent_) keep_if_busy(std::exchange(line, {}));
  return busy_;
}

absl::flat_hash_map<PcId, uint64_t> falsely_shared_samples(std::span<BusyLines* const> cores) {
  absl::flat_hash_map<uint64_t, std::vector<BusyLines::Line>> users;
  for (BusyLines* core : cores) {
    for (const auto& [number, line] : core->finish()) users[number].push_back(line);
  }
  absl::flat_hash_map<PcId, uint64_t> samples;
  for (const auto& [number, lines] : users) {
    for (const BusyLines::Line& line : lines) {
      uint64_t stores = 0;
      for (const BusyLines::Line& other : lines)
        stores += (other.stored_bytes & line.bytes) == 0 ? other.stores : 0;
      if (stores > 0) samples[line.pc] += std::min(line.samples, stores);
    }
  }
  return samples;
}

}  // namespace refprof
