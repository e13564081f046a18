// Reads just enough of the user's source for a sketch to use its language and its names.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace refprof {

enum class SourceLanguage : uint8_t { c, cpp, rust, fortran };

/// By its extension. Nothing for a `.h` file, or for one that is not known.
std::optional<SourceLanguage> language_of_file(std::string_view path);

/// A loop that counts up by one.
struct CountedLoop {
  /// Such as "int " if the loop declares its variable.
  std::string type;
  std::string variable;
  std::string first;
  /// The bound as it is written, and whether the loop reaches it.
  std::string bound;
  bool includes_bound = false;
};

/// The line without its comment and its opening brace, if it begins a loop.
std::optional<std::string> loop_header_in(std::string_view line, SourceLanguage language);
std::optional<CountedLoop> counted_loop_in(std::string_view header, SourceLanguage language);

/// An element of an array, as in `table[keys[i]]`.
struct Subscript {
  std::string array;
  std::string index;
};

/// The line's first subscript whose index has another in it, or else its last.
std::optional<Subscript> subscript_in(std::string_view line, SourceLanguage language);
/// What a loop such as `for (int key : keys)` goes over.
std::optional<std::string> range_in(std::string_view header, SourceLanguage language);

/// Whether the name stands in the text as a whole word.
bool mentions(const std::string& text, std::string_view name);

}  // namespace refprof
