// Typed access to a TOML file, whose every error names the file, the line and the key.
#pragma once

#include <toml++/toml.h>

#include <map>
#include <string>
#include <vector>

#include "base/error.h"

namespace refprof {

/// A value, and the key that it stands under.
class TomlValue {
 public:
  TomlValue(const toml::node& node, std::string key) : node_(&node), key_(std::move(key)) {}

  /// A string, or the digits of a whole number.
  std::string text() const;
  bool flag() const;
  double number(double least, double most) const;
  /// A whole number, or text such as "20M".
  uint64_t count(uint64_t least, uint64_t most) const;
  /// The items of a list, or else this one value.
  std::vector<TomlValue> items() const;
  /// The entries of a table, under their keys as they are written.
  std::vector<TomlValue> entries() const;

  const std::string& key() const { return key_; }
  bool is_list() const { return node_->is_array(); }
  bool is_number() const { return node_->is_number(); }
  bool is_table() const { return node_->is_table(); }

  [[noreturn]] void reject(std::string_view cause) const;
  /// Returns `work()`. Its errors get this value's file, line and key.
  template <typename Work>
  auto blame(Work work) const {
    try {
      return work();
    } catch (const Error& error) {
      reject(error.what());
    }
  }

 private:
  [[noreturn]] void expected(std::string_view what) const;

  const toml::node* node_;
  std::string key_;
};

/// A table with known keys, in which letter case does not matter and `-` is `_`.
class TomlSection {
 public:
  /// Fails if the table has a key that is not among `keys`.
  TomlSection(const TomlValue& table, const std::vector<std::string>& keys);
  TomlSection() = default;

  /// Null if the key is not given.
  const TomlValue* find(const std::string& key) const;

 private:
  std::map<std::string, TomlValue> values_;
};

toml::table parse_toml(std::string_view text, const std::string& file_name);

}  // namespace refprof
