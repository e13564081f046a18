// Helpers for ids, which index tables. Each kind is declared as `enum PcId : uint32_t {};`, so that
// it converts to a number, but neither a number nor another kind of id converts to it.
#pragma once

#include <cstdint>
#include <vector>

namespace refprof {

/// The id of the next item that is appended to `table`.
template <typename Id, typename Table>
Id next_id(const Table& table) {
  return static_cast<Id>(table.size());
}

/// For loops: `for (const PcId pc : ids_below<PcId>(count))`.
template <typename Id>
auto ids_below(size_t count) {
  struct Ids {
    size_t first;
    size_t stop;

    Ids begin() const { return *this; }
    size_t end() const { return stop; }
    Id operator*() const { return static_cast<Id>(first); }
    void operator++() { ++first; }
    bool operator!=(size_t other) const { return first != other; }
  };
  return Ids{0, count};
}

/// The id that `ids` holds for `key`. For a new key, `item` is first appended to `table`.
template <typename Map, typename Item>
auto find_or_append(Map& ids, const typename Map::key_type& key, std::vector<Item>& table,
                    Item item) {
  const auto [known, is_new] = ids.try_emplace(key, next_id<typename Map::mapped_type>(table));
  if (is_new) table.push_back(std::move(item));
  return known->second;
}

}  // namespace refprof
