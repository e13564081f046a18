// Helpers for every JSON result, and the JSON form of instructions, origins and objects.
#pragma once

#include <nlohmann/json.hpp>

#include "analysis/machine/shapes.h"
#include "analysis/profile/profile.h"

namespace refprof {

using Json = nlohmann::ordered_json;

/// Indented, with a line end. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& value);
/// Like json_text, without spaces or a line end.
std::string json_line(const Json& value);

/// Null for empty text.
Json text_or_null(const std::string& text);
template <typename T>
Json value_or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

/// The list of `convert(item)` for each item.
template <typename Items, typename Convert>
Json json_list(const Items& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

/// The object with the keys of `more` appended.
Json with(Json object, const Json& more);

/// "0x1a2b". Addresses are strings, because many JSON readers lose bits above 2^53.
std::string hex(uint64_t value);
/// A number that prints without ".0" if it is whole.
Json amount(double value);
Json to_json(const CacheShape& cache);
/// `function`, `file` and `line`, each null if unknown.
Json to_json(const Frame& frame);
Json to_json(const Catalog& catalog, const Instruction& instruction);
Json to_json(const Catalog& catalog, std::span<const PcId> pcs);
Json to_json(const Catalog& catalog, const Origin& origin);

Json origins_to_json(const Catalog& catalog);
/// Each object's `origin` is an index into the list that origins_to_json gives.
Json to_json(const std::vector<StreamObject>& objects);
/// The keys that identify a signature: `pcs`, and in a profile of plain events also `event`.
Json signature_name(const Catalog& catalog, std::span<const PcId> pcs);

}  // namespace refprof
