#include "program/objects/origin_counter.h"

#include <algorithm>

namespace refprof {

void OriginCounter::add(std::span<const Reference> references) {
  // A prime, so that the sample does not keep to one instruction of a loop.
  constexpr size_t kStep = 251;
  for (; to_next_ < references.size(); to_next_ += kStep) {
    ++by_object_[facts_.objects.stand_in_for(object_of(references[to_next_].element))];
  }
  to_next_ -= references.size();
}

std::vector<double> OriginCounter::counts(Namer& namer) const {
  // Origins are numbered as they are asked for, and a hash table's order varies from run to run.
  std::vector<std::pair<ObjectId, uint64_t>> objects(by_object_.begin(), by_object_.end());
  std::ranges::sort(objects);
  std::vector<double> counts;
  for (const auto& [object, count] : objects) {
    const uint32_t origin = namer.origin_of(object);
    if (origin >= counts.size()) counts.resize(origin + 1);
    counts[origin] += static_cast<double>(count);
  }
  return counts;
}

}  // namespace refprof
