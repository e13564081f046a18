#include "analysis/profile/revisions.h"

namespace refprof {

int64_t Revisions::heat_at(uint64_t threshold) const {
  int64_t sum = 0;
  for (const auto& [from, heat] : heats_) sum += from <= threshold ? heat : 0;
  return sum;
}

void Revisions::apply(uint64_t threshold, std::vector<Signature>& signatures) const {
  for (const auto& [key, change] : changes_) {
    const auto [from, index, origin] = key;
    if (from > threshold) continue;
    Signature& signature = signatures[index];
    signature.heat += static_cast<double>(change.heat);
    signature.streams += change.streams;
    add_touch(signature, {origin, static_cast<double>(change.heat)});
  }
  for (Signature& signature : signatures) {
    std::erase_if(signature.touches, [](const Touch& touch) { return touch.heat == 0; });
  }
}

void Revisions::renumber(const std::vector<uint32_t>& new_index, size_t count) {
  for (const auto& [key, change] : std::exchange(*this, {}).changes_) {
    const auto [from, index, origin] = key;
    if (new_index[index] < count) add(from, new_index[index], origin, change);
  }
}

}  // namespace refprof
