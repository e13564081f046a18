// Fills one window after the other, and drops the one of least priority when there are too many.
#include "program/objects/excerpt.h"

#include "base/numbers.h"

namespace refprof {

namespace {

uint64_t knob(const char* name, uint64_t value) {
  return getenv(name) ? atoll(getenv(name)) : value;
}
const size_t kMaxWindows = knob("KEEP", 48);
const size_t kWindowReferences = knob("WIN", 128) << 10;
/// A hit costs 1.
constexpr uint64_t kMissCost = 16;

}  // namespace

void Excerpt::add(uint32_t thread, std::span<const Reference> references) {
  while (!references.empty()) {
    if (filling_.references.empty()) filling_.references.extend(kWindowReferences);
    const auto part = references.first(std::min(references.size(), kWindowReferences - filled_));
    references = references.subspan(part.size());
    std::ranges::copy(part, &filling_.references[filled_]);
    auto& stretches = filling_.stretches;
    if (stretches.empty() || stretches.back().first != thread) stretches.emplace_back(thread, 0);
    stretches.back().second = filled_ += part.size();
    uint64_t misses = 0;
    for (const Reference& reference : part) {
      const auto line = static_cast<uint32_t>(reference.address / 64);
      misses += std::exchange(lines_[line % (1 << kLineIndexBits)], line) != line ? 1 : 0;
    }
    filling_.cost += static_cast<double>(part.size() + misses * kMissCost);
    if (filled_ == kWindowReferences) close_window();
  }
}

void Excerpt::close_window() {
  filling_.number = closed_++;
  // Multiples of the golden ratio serve as random numbers that spread the windows evenly.
  filling_.priority = filling_.cost / (static_cast<double>(closed_ * kGoldenRatio) * 0x1p-64);
  filled_ = 0;
  if (kept_.size() < kMaxWindows) return kept_.push_back(std::exchange(filling_, {}));
  Window& least = *std::ranges::min_element(kept_, {}, &Window::priority);
  if (least.priority < filling_.priority) std::swap(least, filling_);
  threshold_ = std::max(threshold_, filling_.priority);
  filling_ = {.references = std::move(filling_.references)};
}

std::vector<Excerpt::Window> Excerpt::take() {
  if (filled_ > 0) close_window();
  for (Window& window : kept_) window.weight = std::max(1.0, threshold_ / window.cost);
  std::ranges::sort(kept_, {}, &Window::number);
  return std::move(kept_);
}

double Excerpt::share() const {
  return closed_ <= kMaxWindows ? 1
                                : static_cast<double>(kMaxWindows) / static_cast<double>(closed_);
}

}  // namespace refprof
