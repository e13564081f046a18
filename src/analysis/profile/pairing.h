// Pairs the items of two lists one to one, in rounds that go from strong evidence to weak.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <vector>

namespace refprof {

/// The two sides are numbered 0 and 1, and the items of each from 0.
class Pairing {
 public:
  /// Which groups of unpaired items with one key are paired, in the order of their numbers.
  enum class Groups : uint8_t { single, equal_in_size, all };
  /// By an item of side 0 and one of side 1.
  using Votes = std::map<std::pair<size_t, size_t>, double>;

  Pairing(size_t first_count, size_t second_count)
      : partners_{Partners(first_count), Partners(second_count)} {}

  /// Where one group is larger than the other, its heaviest items are paired, and else its first.
  void set_weights(size_t side, std::vector<double> weights) {
    weights_[side] = std::move(weights);
  }

  const std::optional<size_t>& partner(size_t side, size_t item) const {
    return partners_[side][item];
  }
  /// A number that an item shares with its partner alone; nothing if it has none.
  std::optional<size_t> pair_of(size_t side, size_t item) const {
    return side == 0 && partner(0, item) ? item : partner(side, item);
  }
  void join(size_t first, size_t second) {
    partners_[0][first] = second;
    partners_[1][second] = first;
  }

  /// `key_of(side, item)` gives an optional key. An item without one stays out of this round.
  template <typename KeyOf>
  void pair_by(Groups rule, KeyOf key_of) {
    using Key = typename std::invoke_result_t<KeyOf, size_t, size_t>::value_type;
    absl::flat_hash_map<Key, std::array<std::vector<size_t>, 2>> groups;
    for (const size_t side : {0, 1}) {
      for (size_t item = 0; item < partners_[side].size(); ++item) {
        if (partner(side, item)) continue;
        if (const std::optional<Key> key = key_of(side, item)) groups[*key][side].push_back(item);
      }
    }
    for (auto& [key, group] : groups) {
      const auto& [firsts, seconds] = group;
      if (rule != Groups::all && firsts.size() != seconds.size()) continue;
      if (rule == Groups::single && firsts.size() != 1) continue;
      const size_t count = std::min(firsts.size(), seconds.size());
      for (const size_t side : {0, 1}) keep_heaviest(side, group[side], count);
      for (size_t at = 0; at < count; ++at) join(firsts[at], seconds[at]);
    }
  }

  /// Pairs items that are still free, those with most votes first.
  void pair_by(const Votes& votes) {
    std::multimap<double, std::pair<size_t, size_t>, std::greater<>> ranked;
    for (const auto& [items, count] : votes) ranked.emplace(count, items);
    for (const auto& [count, items] : ranked) {
      if (!partner(0, items.first) && !partner(1, items.second)) join(items.first, items.second);
    }
  }

 private:
  using Partners = std::vector<std::optional<size_t>>;
  void keep_heaviest(size_t side, std::vector<size_t>& items, size_t count) const {
    if (weights_[side].empty() || count == 0 || items.size() == count) return;
    std::ranges::stable_sort(items, std::greater(),
                             [&](size_t item) { return weights_[side][item]; });
    items.resize(count);
    std::ranges::sort(items);
  }

  std::array<Partners, 2> partners_;
  std::array<std::vector<double>, 2> weights_;
};

/// The key of these parts, if `has_key`.
template <typename... Parts>
std::optional<std::tuple<Parts...>> key_if(bool has_key, Parts... parts) {
  return has_key ? std::optional(std::tuple(parts...)) : std::nullopt;
}

}  // namespace refprof
