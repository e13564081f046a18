// The few operations on vectors that the standard library lacks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

namespace refprof {

/// The results of `convert` for each item, in order.
template <typename Items, typename Convert>
auto mapped(Items&& items, Convert convert) {
  std::vector<std::decay_t<std::invoke_result_t<Convert, decltype(*items.begin())>>> results;
  results.reserve(items.size());
  for (auto&& item : items) results.push_back(std::invoke(convert, item));
  return results;
}

template <typename T>
std::vector<T> sorted_distinct(std::vector<T> items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
  return items;
}

/// The index of the first item whose key equals that of `item`, which is appended if there is none.
template <typename T, typename Key = std::identity>
uint32_t index_or_append(std::vector<T>& items, const T& item, Key key = {}) {
  const size_t index = std::ranges::find(items, std::invoke(key, item), key) - items.begin();
  if (index == items.size()) items.push_back(item);
  return static_cast<uint32_t>(index);
}

}  // namespace refprof
