// Helpers for ids, which are indices into tables.
#pragma once

#include <cstdint>
#include <vector>

namespace refprof {

/// The id that `ids` holds for `key`. For a new key, `item` is first appended to `table`.
template <typename Map, typename Item>
auto find_or_append(Map& ids, const typename Map::key_type& key, std::vector<Item>& table,
                    Item item) {
  const auto [known, is_new] =
      ids.try_emplace(key, static_cast<typename Map::mapped_type>(table.size()));
  if (is_new) table.push_back(std::move(item));
  return known->second;
}

}  // namespace refprof
