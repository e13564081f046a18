#pragma once

// How code and objects appear in every JSON result.

#include <nlohmann/json.hpp>

#include <optional>
#include <span>
#include <string>

#include "analysis/profile/profile.h"

namespace refprof {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& value);
/// The same without spaces or a line end.
std::string json_line(const Json& value);

/// Null if it is empty.
Json text_or_null(const std::string& text);
template <typename T>
Json value_or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

/// A string, because a double loses bits above 2^53.
std::string hex(uint64_t value);
/// An integer if it is whole.
Json amount(double value);
/// `function`, `file` and `line`, each null if unknown.
Json to_json(const Frame& frame);
Json to_json(const Catalog& catalog, const Instruction& instruction);
Json to_json(const Catalog& catalog, std::span<const PcId> pcs);
Json to_json(const Catalog& catalog, const Origin& origin);

Json origins_to_json(const Catalog& catalog);
/// Each `origin` is an index into the above.
Json to_json(const std::vector<StreamObject>& objects);
/// Sets `pcs`, and for a plain frequency profile `event`.
void add_signature_name(Json& json, const Catalog& catalog, std::span<const PcId> pcs);

}  // namespace refprof
