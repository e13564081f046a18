// Fills one slice after the other, and drops the one of least priority when there are too many.
#include "program/objects/excerpt.h"

namespace refprof {

namespace {

constexpr size_t kMaxSlices = 48;
constexpr size_t kSliceReferences = 80 << 10;
constexpr uint64_t kCacheLineBytes = 64;
/// What a line that is new to its slice costs, in hits of the first cache.
constexpr uint64_t kCachedCost = 8;
constexpr uint64_t kMissCost = 32;

}  // namespace

Excerpt::Excerpt(uint64_t cache_bytes)
    : cache_bytes_(cache_bytes), lines_(cache_bytes / 2 / kCacheLineBytes + 1) {}

void Excerpt::add(uint32_t thread, std::span<const Reference> references) {
  while (!references.empty()) {
    if (filling_.references.empty()) filling_.references.extend(kSliceReferences);
    const auto part = references.first(std::min(references.size(), kSliceReferences - filled_));
    references = references.subspan(part.size());
    const std::span copies(&filling_.references[filled_], part.size());
    std::ranges::copy(part, copies.begin());
    filling_.cost += static_cast<double>(look_up(copies));
    auto& stretches = filling_.stretches;
    if (stretches.empty() || stretches.back().first != thread) stretches.emplace_back(thread, 0);
    stretches.back().second = filled_ += part.size();
    if (filled_ == kSliceReferences) close_slice();
  }
}

uint64_t Excerpt::look_up(std::span<Reference> references) {
  const auto slice = static_cast<uint16_t>(closed_);
  const std::span lines(lines_);
  uint64_t cost = references.size();
  for (Reference& reference : references) {
    // Pointer entries touch no memory. Sending them all to line 0 avoids a branch.
    const uint64_t hash =
        scrambled(reference.address / kCacheLineBytes * uint64_t{!reference.is_pointer});
    const CachedLine now{static_cast<uint16_t>(hash >> 16), slice};
    const CachedLine before = std::exchange(lines[(hash >> 32) * lines.size() >> 32], now);
    const bool is_hit =
        before.slice < burst_start_ ? was_carried_over(before, now) : before.tag == now.tag;
    reference.was_cached = is_hit & (before.slice != slice);
    cost += kMissCost * uint64_t{!is_hit} + kCachedCost * uint64_t{reference.was_cached};
  }
  return cost;
}

/// The pause is taken to leave in the cache what the bursts before it did. Of a place that none of
/// them has used nothing is known, so it hits as often as the others.
bool Excerpt::was_carried_over(CachedLine before, CachedLine now) {
  if (before.tag == 0 && before.slice == 0) return now.tag < carried_over_share() * 0x1p16;
  ++known_firsts_;
  carried_over_ += uint64_t{before.tag == now.tag};
  return before.tag == now.tag;
}

void Excerpt::set_weight(double weight) {
  if (filled_ > 0) close_slice();
  weight_ = weight;
  if (weight == 0) burst_start_ = static_cast<uint16_t>(++closed_);
}

void Excerpt::close_slice() {
  filling_.number = closed_++;
  filling_.weight = weight_;
  filling_.cost *= weight_;
  run_slices_ += weight_;
  // Multiples of the golden ratio serve as random numbers that spread the slices evenly.
  filling_.priority = filling_.cost / (static_cast<double>(closed_ * kGoldenRatio) * 0x1p-64);
  filled_ = 0;
  if (weight_ == 0) {
    filling_ = {.references = std::move(filling_.references)};
    return;
  }
  most_kept_ = std::min(kMaxSlices, kept_.size() + 1);
  if (kept_.size() < kMaxSlices) return kept_.push_back(std::exchange(filling_, {}));
  Slice& least = *std::ranges::min_element(kept_, {}, &Slice::priority);
  if (least.priority < filling_.priority) std::swap(least, filling_);
  threshold_ = std::max(threshold_, filling_.priority);
  filling_ = {.references = std::move(filling_.references)};
}

std::vector<Excerpt::Slice> Excerpt::take() {
  if (filled_ > 0) close_slice();
  for (Slice& slice : kept_) slice.weight *= std::max(1.0, threshold_ / slice.cost);
  std::ranges::sort(kept_, {}, &Slice::number);
  return std::move(kept_);
}

double Excerpt::share() const { return run_slices_ == 0 ? 1 : ratio(most_kept_, run_slices_); }

}  // namespace refprof
