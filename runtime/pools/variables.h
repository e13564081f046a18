// Reads and changes the environment directly, as shells define a `getenv` and a `setenv` that do
// not work before `main`.
#pragma once

#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstring>

#include "abi/settings.h"

namespace refprof::pools {

/// The value in an entry NAME=VALUE, or null if it is of another name.
inline const char* value_in(const char* entry, const char* name) {
  const size_t size = std::strlen(name);
  return std::strncmp(entry, name, size) == 0 && entry[size] == '=' ? entry + size + 1 : nullptr;
}

/// Null if it is not set.
inline const char* variable_in(char* const* environment, const char* name) {
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (const char* value = value_in(*environment, name)) return value;
  }
  return nullptr;
}

/// Whether this process or one that started it has given the warning, or found the plan's program.
inline bool is_hushed(char* const* environment) {
  const char* warns = variable_in(environment, kWarnVariable);
  return warns != nullptr && warns[0] == '\0';
}

/// A variable of this process that it may change for its children.
class Variable {
 public:
  explicit constexpr Variable(const char* name) : name_(name) {}

  /// Empty if it is not set.
  const char* value() const {
    const char* found = variable_in(environ, name_);
    return found != nullptr ? found : "";
  }
  /// Does nothing unless the variable is set. The environment then points into this object.
  void change(const char* new_value) {
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
      if (value_in(*entry, name_) == nullptr) continue;
      std::snprintf(text_.data(), text_.size(), "%s=%s", name_, new_value);
      *entry = text_.data();
    }
  }

 private:
  const char* name_;
  std::array<char, PATH_MAX + NAME_MAX> text_{};
};

}  // namespace refprof::pools
