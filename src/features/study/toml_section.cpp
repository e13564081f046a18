// Checks the types and ranges of the values that toml++ has parsed.
#include "features/study/toml_section.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <sstream>

#include "base/amount.h"
#include "base/lists.h"

namespace refprof {

std::string TomlValue::text() const {
  if (const auto* number = node_->as_integer()) return std::to_string(number->get());
  if (!node_->is_string()) expected("text in quotes");
  const std::string& value = node_->as_string()->get();
  if (value.find('\0') != std::string::npos) reject("text cannot hold a NUL character");
  return value;
}

bool TomlValue::flag() const {
  if (!node_->is_boolean()) expected("true or false");
  return node_->as_boolean()->get();
}

double TomlValue::number(double least, double most) const {
  if (!node_->is_number()) expected("a number");
  const double value = node_->value_or(most + 1);
  if (!(value >= least && value <= most)) reject(fmt::format("give from {} to {}", least, most));
  return value;
}

uint64_t TomlValue::count(uint64_t least, uint64_t most) const {
  if (!node_->is_integer() && !node_->is_string()) expected("a whole number");
  const std::string digits = text();
  const uint64_t value = blame([&] { return parse_amount(digits, 1000); });
  if (value < least) reject(fmt::format("{} is too small: give {} or more", digits, least));
  if (value > most) reject(fmt::format("{} is too large: give {} or less", digits, most));
  return value;
}

std::vector<TomlValue> TomlValue::items() const {
  if (!is_list()) return {*this};
  return mapped(*node_->as_array(), [&](const toml::node& item) { return TomlValue(item, key_); });
}

std::vector<TomlValue> TomlValue::entries() const {
  if (!is_table()) expected("a table");
  std::vector<TomlValue> values;
  for (const auto& [name, value] : *node_->as_table()) values.emplace_back(value, name.data());
  std::ranges::sort(values, [](const TomlValue& a, const TomlValue& b) {
    return a.node_->source().begin < b.node_->source().begin;
  });
  return values;
}

void TomlValue::reject(std::string_view cause) const {
  const toml::source_region& place = node_->source();
  fail("{}: line {}: {}: {}", place.path ? *place.path : "", place.begin.line, key_, cause);
}

void TomlValue::expected(std::string_view what) const {
  std::ostringstream found;
  found << node_->type();
  reject(fmt::format("expected {}, not this {} value", what, found.str()));
}

TomlSection::TomlSection(const TomlValue& table, const std::vector<std::string>& keys) {
  for (const TomlValue& entry : table.entries()) {
    const std::string key = absl::StrReplaceAll(absl::AsciiStrToLower(entry.key()), {{"-", "_"}});
    if (std::ranges::count(keys, key) == 0) {
      entry.reject("no such key here; there are " + absl::StrJoin(keys, ", "));
    }
    if (const auto [first, is_new] = values_.try_emplace(key, entry); !is_new) {
      entry.reject(fmt::format("it is given already, as {}", first->second.key()));
    }
  }
}

const TomlValue* TomlSection::find(const std::string& key) const {
  const auto found = values_.find(key);
  return found != values_.end() ? &found->second : nullptr;
}

toml::table parse_toml(std::string_view text, const std::string& file_name) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    fail("{}: it is UTF-16; save it as UTF-8, as TOML requires", file_name);
  }
  try {
    return toml::parse(text, std::string_view(file_name));
  } catch (const toml::parse_error& error) {
    // The parser does not know the key, so the line is quoted.
    const std::vector<std::string> lines = absl::StrSplit(std::string(text), '\n');
    const size_t line = std::clamp<size_t>(error.source().begin.line, 1, lines.size());
    fail("{}: line {}: `{:.60}` is not TOML: {}", file_name, line,
         std::string(absl::StripAsciiWhitespace(lines[line - 1])), error.description());
  }
}

}  // namespace refprof
