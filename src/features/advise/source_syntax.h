// Reads just enough of the user's source for a sketch to use its language and its names.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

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

/// The headers of the loops that the line begins with, outermost first, without braces or labels.
std::vector<std::string> loop_headers_in(std::string_view line, SourceLanguage language);
/// How many more blocks the line closes than it opens. In Fortran only loops count.
int blocks_closed_by(std::string_view line, SourceLanguage language);
std::optional<CountedLoop> counted_loop_in(std::string_view header, SourceLanguage language);

/// An element of an array, as in `table[keys[i]]`.
struct Subscript {
  std::string array;
  std::string index;
};

/// The line's subscripts that lie in no other.
std::vector<Subscript> subscripts_in(std::string_view line, SourceLanguage language);
/// What a loop such as `for (int key : keys)` goes over.
std::optional<std::string> range_in(std::string_view header, SourceLanguage language);

/// Whether the name stands in the text as a whole word.
bool mentions(std::string_view text, std::string_view name);
/// The expression with a value in place of a variable, in parentheses where those may be needed.
std::string with_value(std::string_view expression, std::string_view name,
                       const std::string& value);

}  // namespace refprof
