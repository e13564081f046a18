// Learns arrays from streams that end, and gives up stale ones when the table is full.
#include "features/simulate/prefetch_arrays.h"

namespace refprof {

void PrefetchArrays::record(Start* start, PcId first_pc, std::span<const uint64_t> addresses,
                            uint64_t next, std::span<const uint32_t> predicted) {
  if (start != nullptr) {
    const uint64_t sketch = PrefetchArray::sketch_of(addresses);
    const auto same = std::ranges::find_if(
        start->arrays, [&](const PrefetchArray& array) { return array.equals(addresses, sketch); });
    for (const uint32_t index : predicted) {
      const auto array = start->arrays.begin() + index;
      if (array != same && array->confidence > 0) --array->confidence;
    }
    start->recent = true;
    if (same != start->arrays.end()) {
      if (same->confidence < (1U << options_.counter_bits) - 1) ++same->confidence;
      same->set_next(next);
      return;
    }
  }
  if (addresses.empty()) return;

  PrefetchArray* array = nullptr;
  if (start != nullptr && start->arrays.size() == options_.per_start) {
    array = &*std::ranges::min_element(start->arrays, {}, &PrefetchArray::confidence);
  } else {
    if (count_ == options_.total) give_up_stale_start();
    const auto [place, is_new] = starts_.try_emplace({first_pc, addresses.front()});
    if (is_new) queue_.push_back(place->first);
    array = &place->second.arrays.emplace_back();
    peak_count_ = std::max(peak_count_, ++count_);
  }
  words_ += addresses.size() - array->addresses().size();
  peak_words_ = std::max(peak_words_, words_ + 2 * count_);
  array->assign(addresses, next);
}

void PrefetchArrays::give_up_stale_start() {
  for (;;) {
    const auto start = starts_.find(queue_.front());
    queue_.pop_front();
    if (std::exchange(start->second.recent, false)) {
      queue_.push_back(start->first);
      continue;
    }
    count_ -= start->second.arrays.size();
    for (const PrefetchArray& array : start->second.arrays) words_ -= array.addresses().size();
    starts_.erase(start);
    return;
  }
}

}  // namespace refprof
